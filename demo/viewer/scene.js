// Fetches and splits the file that demo/viewer_file.py packs.

/** The header's fields, a typed array for each column, and the sky. `onProgress` gets 0 to 1. */
export async function fetchScene(url, onProgress) {
  const response = await fetch(url, { mode: "same-origin" });
  if (!response.ok) throw new Error("This scene is no longer on the server. Build it again.");
  const totalBytes = Number(response.headers.get("Content-Length"));
  let loadedBytes = 0;
  const meter = new TransformStream({
    transform(chunk, output) {
      loadedBytes += chunk.length;
      if (totalBytes) onProgress(loadedBytes / totalBytes);
      output.enqueue(chunk);
    },
  });
  return split(await new Response(response.body.pipeThrough(meter)).arrayBuffer());
}

async function split(buffer) {
  let offset = 0;
  const take = (ArrayType, length) => {
    const array = new ArrayType(buffer, offset, length);
    offset += array.byteLength;
    return array;
  };
  const [headerBytes] = take(Uint32Array, 1);
  const header = JSON.parse(new TextDecoder().decode(take(Uint8Array, headerBytes)));
  return {
    ...header,
    means: take(Float32Array, 3 * header.count),
    colors: take(Uint8Array, 4 * header.count),
    scales: take(Uint8Array, 4 * header.count),
    rotations: take(Uint32Array, header.count),
    sky: await createImageBitmap(new Blob([take(Uint8Array)])),
  };
}
