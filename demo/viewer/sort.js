// A worker that orders the splats from far to near, as the renderer does: by z-depth.
//
// Positive floats order like their bits, so two passes of a radix sort are exact at any distance.
// Equal-width depth buckets would shuffle the millimetre splats next to the camera.

const DIGIT_BITS = 16;
const DIGIT_MASK = 2 ** DIGIT_BITS - 1;

let means;

// Each message brings a camera, and the means if they have changed.
onmessage = ({ data }) => {
  means = data.means ?? means;
  const order = farToNear(data.position, data.forward);
  postMessage(order, [order.buffer]);
};

/** The indices of the splats in front of the camera. */
function farToNear([x, y, z], [forwardX, forwardY, forwardZ]) {
  const depths = new Float32Array(means.length / 3);
  const inFront = new Uint32Array(depths.length);
  let count = 0;
  for (let splat = 0; splat < depths.length; splat++) {
    const at = 3 * splat;
    depths[splat] =
      (means[at] - x) * forwardX + (means[at + 1] - y) * forwardY + (means[at + 2] - z) * forwardZ;
    if (depths[splat] > 0) inFront[count++] = splat;
  }
  const keys = new Uint32Array(depths.buffer);
  return byDigit(byDigit(inFront.subarray(0, count), keys, 0), keys, DIGIT_BITS).reverse();
}

/** A stable counting sort by one digit of the keys. */
function byDigit(splats, keys, shift) {
  const starts = new Uint32Array(DIGIT_MASK + 2);
  const digit = (splat) => (keys[splat] >>> shift) & DIGIT_MASK;
  for (let at = 0; at < splats.length; at++) starts[digit(splats[at]) + 1]++;
  for (let at = 1; at < starts.length; at++) starts[at] += starts[at - 1];
  const sorted = new Uint32Array(splats.length);
  for (let at = 0; at < splats.length; at++) sorted[starts[digit(splats[at])]++] = splats[at];
  return sorted;
}
