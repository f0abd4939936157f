import pytest
from tiled_support import draw_sheet, save


@pytest.fixture
def load(tmp_path):
    arcade = pytest.importorskip("arcade")
    draw_sheet(tmp_path)
    return lambda path, **options: arcade.load_tilemap(path, lazy=True, **options)


@pytest.fixture(params=["tmx", "json", "tmx by arcade", "json by arcade"])
def level(request, tmp_path):
    """Saves a level, and gives its path or its TileMap."""
    form, _, by_arcade = request.param.partition(" ")
    load = request.getfixturevalue("load") if by_arcade else lambda path: path
    return lambda *layers, **options: load(save(tmp_path, *layers, form=form, **options))


@pytest.fixture(params=["tmx", "json"])
def file(request, tmp_path):
    return lambda *layers, **options: save(tmp_path, *layers, form=request.param, **options)
