import { quietly } from '../../core/base/errors';

/** Each record is preceded by a line break, so that one written after a torn record starts on its own line. */
export const asLine = (record: unknown) => `\n${JSON.stringify(record)}`;

/**
 * Skips incomplete lines, which a killed process can leave. Only Reins writes these files, so their shape is trusted.
 */
export function* recordsIn<Shape>(bytes: Buffer): Generator<Shape> {
  for (let start = 0; start < bytes.length; ) {
    const found = bytes.indexOf('\n', start);
    const end = found < 0 ? bytes.length : found;
    const record: Shape | undefined =
      end > start ? quietly(() => JSON.parse(bytes.toString('utf8', start, end))) : undefined;
    if (record) yield record;
    start = end + 1;
  }
}
