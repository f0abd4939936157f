<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" tiledversion="1.10.2" name="village" tilewidth="512" tileheight="400" tilecount="22" columns="0">
 <grid orientation="orthogonal" width="1" height="1"/>
 <tile id="0">
  <image source="grass.png" width="64" height="64"/>
 </tile>
 <tile id="1">
  <image source="grass_2.png" width="64" height="64"/>
 </tile>
 <tile id="2">
  <image source="road.png" width="64" height="64"/>
 </tile>
 <tile id="3">
  <image source="road_north.png" width="64" height="64"/>
 </tile>
 <tile id="4">
  <image source="road_fork_north.png" width="64" height="64"/>
 </tile>
 <tile id="5">
  <image source="road_fork_south.png" width="64" height="64"/>
 </tile>
 <tile id="6">
  <image source="boards.png" width="32" height="32"/>
 </tile>
 <tile id="7">
  <image source="flagstones.png" width="32" height="32"/>
 </tile>
 <tile id="8">
  <image source="wall.png" width="32" height="32"/>
  <objectgroup id="2" draworder="index"><object id="1" x="0" y="0" width="32" height="32"/></objectgroup>
 </tile>
 <tile id="9">
  <image source="inn.png" width="512" height="400"/>
  <objectgroup id="2" draworder="index"><object id="1" x="24" y="90" width="464" height="310"/></objectgroup>
 </tile>
 <tile id="10">
  <image source="cottage.png" width="384" height="400"/>
  <objectgroup id="2" draworder="index"><object id="1" x="24" y="90" width="336" height="310"/></objectgroup>
 </tile>
 <tile id="11">
  <image source="oak.png" width="176" height="224"/>
  <objectgroup id="2" draworder="index"><object id="1" x="60" y="166" width="56" height="56"><ellipse/></object></objectgroup>
 </tile>
 <tile id="12">
  <image source="maple.png" width="176" height="224"/>
  <objectgroup id="2" draworder="index"><object id="1" x="60" y="166" width="56" height="56"><ellipse/></object></objectgroup>
 </tile>
 <tile id="13">
  <image source="fence.png" width="160" height="28"/>
  <objectgroup id="2" draworder="index"><object id="1" x="0" y="7" width="160" height="14"/></objectgroup>
 </tile>
 <tile id="14">
  <image source="pond.png" width="400" height="240"/>
  <objectgroup id="2" draworder="index"><object id="1" x="10" y="10" width="380" height="220"><ellipse/></object></objectgroup>
 </tile>
 <tile id="15">
  <image source="crate.png" width="72" height="72"/>
  <objectgroup id="2" draworder="index"><object id="1" x="0" y="0" width="72" height="72"/></objectgroup>
 </tile>
 <tile id="16">
  <image source="table.png" width="160" height="96"/>
  <objectgroup id="2" draworder="index"><object id="1" x="0" y="0" width="160" height="96"/></objectgroup>
 </tile>
 <tile id="17">
  <image source="mushroom.png" width="36" height="28"/>
 </tile>
 <tile id="18">
  <image source="bush.png" width="96" height="58"/>
 </tile>
 <tile id="19">
  <image source="ladder.png" width="72" height="72"/>
 </tile>
 <tile id="20">
  <image source="mat.png" width="96" height="56"/>
 </tile>
 <tile id="21">
  <image source="torch.png" width="30" height="68"/>
 </tile>
</tileset>
