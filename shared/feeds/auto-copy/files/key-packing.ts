// Stores sorted keys in little more than what is unpredictable in them.
// A key is taken apart into its shape and its long runs of hexadecimal digits. The shape is mostly that of the key
// before, and a digit fits in half a byte, which general compression does not reach for UUIDs and hashes.

const HEX_RUN = /([0-9a-f]{4,})/;

export interface PackedKeys {
  /** What each key's shape and digits have beyond those of the key before, all in a row. */
  shapes: string;
  digits: Uint8Array;
  /** For each key. */
  sharedShape: Uint32Array;
  ownShape: Uint32Array;
  sharedDigits: Uint32Array;
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

/** The shape has zeros for the digits, so its runs are where the key's are. */
function takeApart(key: string): { shape: string; digits: string } {
  let [shape, digits] = ['', ''];
  for (const [index, piece] of key.split(HEX_RUN).entries()) {
    shape += index % 2 ? '0'.repeat(piece.length) : piece;
    if (index % 2) digits += piece;
  }
  return { shape, digits };
}

export function packKeys(keys: string[]): PackedKeys {
  const column = () => new Uint32Array(keys.length);
  const [sharedShape, ownShape, sharedDigits] = [column(), column(), column()];
  let [shapes, digits, previous] = ['', '', takeApart('')];
  for (const [index, key] of keys.entries()) {
    const own = takeApart(key);
    sharedShape[index] = sharedLength(own.shape, previous.shape);
    ownShape[index] = own.shape.length - sharedShape[index];
    sharedDigits[index] = sharedLength(own.digits, previous.digits);
    shapes += own.shape.slice(sharedShape[index]);
    digits += own.digits.slice(sharedDigits[index]);
    previous = own;
  }
  return {
    shapes,
    digits: Buffer.from(digits.length % 2 ? `${digits}0` : digits, 'hex'),
    sharedShape,
    ownShape,
    sharedDigits,
  };
}

export function unpackKeys(packed: PackedKeys): string[] {
  const allDigits = Buffer.from(packed.digits).toString('hex');
  let [shape, pieces, digitCount, digits] = ['', [''], 0, ''];
  let [shapeStart, digitStart] = [0, 0];
  return Array.from(packed.sharedShape, (sharedShape, index) => {
    const [ownShape = 0, sharedDigits = 0] = [packed.ownShape[index], packed.sharedDigits[index]];
    if (ownShape > 0 || sharedShape < shape.length) {
      shape = shape.slice(0, sharedShape) + packed.shapes.slice(shapeStart, shapeStart + ownShape);
      shapeStart += ownShape;
      pieces = shape.split(HEX_RUN);
      digitCount = pieces.reduce((sum, piece, at) => sum + (at % 2) * piece.length, 0);
    }
    const digitEnd = digitStart + digitCount - sharedDigits;
    digits = digits.slice(0, sharedDigits) + allDigits.slice(digitStart, digitEnd);
    digitStart = digitEnd;

    let used = 0;
    // Joining gives one flat string, which takes less memory than a chain of concatenations.
    return pieces
      .map((piece, at) => {
        if (at % 2 === 0) return piece;
        used += piece.length;
        return digits.slice(used - piece.length, used);
      })
      .join('');
  });
}
