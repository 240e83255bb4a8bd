import { expect, test } from 'vitest';
import { portableSchema, simplifiedSchema } from '../../../../src/core/models/request/tool-schema';

const text = { type: 'string' };
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });

test.each([
  [
    'alternatives that only require',
    object({ id: text, url: text }, { anyOf: [{ required: ['id'] }, { required: ['url'] }] }),
    object({ id: text, url: text }, { description: 'Give one of: id; url.' }),
  ],
  [
    'a union with a tag',
    {
      oneOf: [
        object({ op: { const: 'a' }, x: text }, { required: ['op'] }),
        object({ op: { const: 'b' } }, { required: ['op'] }),
      ],
    },
    object({ op: { anyOf: [{ const: 'a' }, { const: 'b' }] }, x: text }, { required: ['op'] }),
  ],
  [
    'allOf with a reference',
    { allOf: [{ $ref: '#/$defs/a' }, object({ y: text })], $defs: { a: object({ x: text }, { required: ['x'] }) } },
    object({ x: text, y: text }, { required: ['x'], $defs: { a: object({ x: text }, { required: ['x'] }) } }),
  ],
  ['a reference to itself', { allOf: [{ $ref: '#' }] }, object({})],
  [
    'booleans for schemas',
    object(
      { a: true, b: false, c: { type: 'array' }, d: { type: 'boolean', default: true } },
      { additionalProperties: false },
    ),
    object(
      { a: {}, c: { type: 'array', items: {} }, d: { type: 'boolean', default: true } },
      { additionalProperties: false },
    ),
  ],
  [
    'properties that are named like keywords',
    object({ anyOf: text, items: text }),
    object({ anyOf: text, items: text }),
  ],
])('a schema with %s becomes one that providers take', (_, given, expected) => {
  expect(portableSchema(given)).toEqual(expected);
});

test('a simplified schema keeps types, names, choices and descriptions, and ends a cycle', () => {
  const given = object(
    {
      url: { anyOf: [{ ...text, pattern: '^https://' }, { type: 'null' }], description: 'Where' },
      mode: { type: ['string', 'null'], enum: ['a', 'b'] },
      tree: { $ref: '#/$defs/tree' },
    },
    { required: ['url', 'absent'], $defs: { tree: object({ child: { $ref: '#/$defs/tree' } }) } },
  );
  const tree = object({ child: object({ child: {} }) });
  expect(simplifiedSchema(given)).toEqual(
    object(
      { url: { ...text, description: 'Where' }, mode: { ...text, enum: ['a', 'b'] }, tree },
      { required: ['url'] },
    ),
  );
});
