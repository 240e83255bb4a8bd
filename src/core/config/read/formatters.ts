import { ALL_FORMATTERS } from '../../base/config';
import { formatterSchema } from '../schema';
import type { Field } from './config-node';
import { protectScripts } from './hooks';
import { checkKeys } from './keys';
import type { ConfigReader } from './reader';

/** Reads opencode's `formatter` key. Any value but `false` also turns on the built-in formatters. */
export function readFormatters(reader: ConfigReader, { line, value }: Field): void {
  const isSwitch = value.kind === 'scalar' && typeof value.value === 'boolean';
  const tryTo = (read: () => void) => reader.leniently(read, 'The formatter does not run.');
  tryTo(() => {
    const entries = isSwitch ? [] : reader.fields(value, '"formatter"');
    const all = { disabled: isSwitch && !value.value };
    const written = 'the built-in formatters that the project is set up for';
    reader.add({ key: 'formatter', name: ALL_FORMATTERS, line, value: all, written });
    for (const entry of entries) tryTo(() => readFormatter(reader, entry));
  });
}

function readFormatter(reader: ConfigReader, { key: name, line, value }: Field): void {
  checkKeys(reader, reader.fields(value, `The formatter "${name}"`), Object.keys(formatterSchema.shape));
  const formatter = reader.value(value, formatterSchema, `formatter.${name}`);
  const written = JSON.stringify(reader.literal(value, formatterSchema, name));
  reader.add({ key: 'formatter', name, line, value: formatter, written });
  protectScripts(reader, formatter.command ?? []);
}
