// Prints the median seconds of a Yuka tick. Usage: node yuka_peer.js seek|flock COUNT SIDE RADIUS
import * as YUKA from "yuka";

const [work, ...numbers] = process.argv.slice(2);
const [count, side, radius] = numbers.map(Number);
const anywhere = () => (Math.random() - 0.5) * side;

function medianTick(cells) {
  const manager = new YUKA.EntityManager();
  if (cells) manager.spatialIndex = new YUKA.CellSpacePartitioning(side, 1, side, cells, 1, cells);
  for (let made = 0; made < count; made++) {
    const vehicle = new YUKA.Vehicle();
    vehicle.maxSpeed = 100;
    vehicle.position.set(anywhere(), 0, anywhere());
    vehicle.velocity.set(anywhere(), 0, anywhere()).normalize().multiplyScalar(100);
    if (work === "seek") {
      vehicle.steering.add(new YUKA.SeekBehavior(new YUKA.Vector3(anywhere(), 0, anywhere())));
    } else {
      vehicle.updateNeighborhood = true;
      vehicle.neighborhoodRadius = radius;
      vehicle.steering.add(new YUKA.SeparationBehavior());
      vehicle.steering.add(new YUKA.AlignmentBehavior());
      vehicle.steering.add(new YUKA.CohesionBehavior());
    }
    manager.add(vehicle);
  }
  const times = [];
  for (let tick = 0; tick < 25; tick++) {
    const start = performance.now();
    manager.update(1 / 60);
    times.push((performance.now() - start) / 1000);
  }
  return times.slice(10).sort((a, b) => a - b)[7];
}

// Yuka tests every cell on each query, so its speed hangs on their number. Give it the best.
console.log(Math.min(...(work === "seek" ? [0] : [8, 12, 16, 24, 32]).map(medianTick)));
