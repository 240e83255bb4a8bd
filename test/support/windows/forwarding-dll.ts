/**
 * A 64-bit DLL with no code, whose one export is forwarded to another DLL. Rust programs need `ProcessPrng` from
 * bcryptprimitives.dll, which Wine 8 lacks.
 */
export function forwardingDll(name: string, target: string): Buffer {
  const [PE, OPTIONAL, SECTION, DATA, ADDRESS, SIZE] = [0x40, 0x58, 0x148, 0x200, 0x1000, 0x200];
  const [FUNCTIONS, NAMES, ORDINALS, NAME, TARGET] = [40, 44, 48, 64, 128];
  const file = Buffer.alloc(DATA + SIZE);
  const words = (at: number, ...values: number[]) =>
    values.reduce((next, value) => file.writeUInt32LE(value, next), at);
  file.write('MZ');
  words(0x3c, PE);
  // The signature; x64 with one section; the optional header's size, and the flags of a DLL.
  words(PE, 0x4550, 0x1_8664, 0, 0, 0, 0x2022_00f0);
  words(OPTIONAL, 0x20b);
  // The base address, alignments, versions, sizes, and a console subsystem with a movable base.
  words(OPTIONAL + 24, 0x8000_0000, 1, ADDRESS, SIZE, 6, 0, 6, 0, 2 * ADDRESS, DATA, 0, 0x0140_0003);
  // Sixteen directories, of which the first is the exports.
  words(OPTIONAL + 108, 16, ADDRESS, SIZE);
  file.write('.edata', SECTION);
  words(SECTION + 8, SIZE, ADDRESS, SIZE, DATA, 0, 0, 0, 0x4000_0040);
  words(DATA + 12, ADDRESS + NAME, 1, 1, 1, ADDRESS + FUNCTIONS, ADDRESS + NAMES, ADDRESS + ORDINALS);
  // An address inside the exports marks a forwarded function.
  words(DATA + FUNCTIONS, ADDRESS + TARGET, ADDRESS + NAME);
  file.write(name, DATA + NAME);
  file.write(target, DATA + TARGET);
  return file;
}
