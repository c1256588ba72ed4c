// Streams the file that demo/viewer_file.py packs.

// The columns of each kind of table: the array's type, and how many of its values make a row.
const SPLAT_COLUMNS = {
  means: [Float32Array, 3],
  colors: [Uint8Array, 4],
  scales: [Uint8Array, 4],
  rotations: [Uint32Array, 1],
};
const BOX_COLUMNS = { places: [Uint16Array, 4], colors: [Uint8Array, 4] };

const onPhone = () => matchMedia("(pointer: coarse)").matches;

/**
 * Yields the scene after each part, each time as a new value: the header's fields, `splats`, and `sky`, `voxels`
 * and `lidar` once they have come. `progress` is 1 in the last.
 */
export async function* streamScene(url, signal) {
  const response = await fetch(url, { mode: "same-origin", signal }).catch(() => {
    throw new Error("The scene could not be fetched. Check the connection, and build it again.");
  });
  if (!response.ok) throw new Error("This scene is no longer on the server. Build it again.");
  const records = new Records(response.body);
  let scene = await new Response(await records.next()).json();
  const { parts, splatCount } = withinBudget(scene.parts, onPhone() ? scene.phoneSplats : Infinity);
  const splats = createTable(SPLAT_COLUMNS, splatCount);

  let count = 0;
  for (const [index, part] of parts.entries()) {
    const record = await records.next();
    let content;
    if (part.kind === "splats") {
      await readTable(record, SPLAT_COLUMNS, splats, count);
      count += part.count;
      content = { ...firstRows(splats, SPLAT_COLUMNS, count), count };
    } else if (part.kind === "sky") {
      content = { picture: await createImageBitmap(record) };
    } else {
      content = createTable(BOX_COLUMNS, part.count);
      await readTable(record, BOX_COLUMNS, content, 0);
    }
    scene = { ...scene, [part.kind]: { ...part, ...content }, progress: (index + 1) / parts.length };
    yield scene;
  }
  await records.close();
}

/** The parts up to the first that would take the splats over the budget. */
function withinBudget(listed, budget) {
  const parts = [];
  let splatCount = 0;
  for (const part of listed) {
    const added = part.kind === "splats" ? part.count : 0;
    if (splatCount + added > budget) break;
    splatCount += added;
    parts.push(part);
  }
  return { parts, splatCount };
}

/** Cuts a stream into its records, as blobs. */
class Records {
  #reader;
  #rest = new Uint8Array();

  constructor(stream) {
    this.#reader = stream.getReader();
  }

  async next() {
    const length = await (await this.#take(4)).arrayBuffer();
    return this.#take(new DataView(length).getUint32(0, true));
  }

  close() {
    return this.#reader.cancel();
  }

  async #take(length) {
    const pieces = [];
    while (length > this.#rest.length) {
      pieces.push(this.#rest);
      length -= this.#rest.length;
      this.#rest = (await this.#reader.read().catch(() => ({}))).value;
      if (!this.#rest) throw new Error("The scene was cut off. Check the connection, and build it again.");
    }
    pieces.push(this.#rest.subarray(0, length));
    this.#rest = this.#rest.subarray(length);
    return new Blob(pieces);
  }
}

const mapColumns = (columns, make) =>
  Object.fromEntries(Object.entries(columns).map(([name, layout]) => [name, make(name, ...layout)]));
const createTable = (columns, rows) => mapColumns(columns, (_, Type, width) => new Type(rows * width));
const firstRows = (table, columns, rows) =>
  mapColumns(columns, (name, _, width) => table[name].subarray(0, rows * width));

/** Undoes `_table` of viewer_file.py, into a table from one of its rows on. */
async function readTable(record, columns, table, firstRow) {
  const inflated = record.stream().pipeThrough(new DecompressionStream("deflate"));
  const changes = new Uint8Array(await new Response(inflated).arrayBuffer());
  const widths = mapColumns(columns, (_, Type, width) => Type.BYTES_PER_ELEMENT * width);
  const rows = changes.length / Object.values(widths).reduce((sum, width) => sum + width);
  let from = 0;
  for (const [name, width] of Object.entries(widths)) {
    const bytes = new Uint8Array(table[name].buffer, firstRow * width);
    for (let byte = 0; byte < width; byte++) {
      for (let row = 0, value = 0; row < rows; row++) {
        value = (value + changes[from++]) & 0xff;
        bytes[row * width + byte] = value;
      }
    }
  }
}
