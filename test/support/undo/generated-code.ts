/** Seeded: the same seed gives the same numbers. */
export function randomOf(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const below = (limit: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
  return { below, pick: <Item>(items: readonly Item[]) => items[below(items.length)] };
}
export type Random = ReturnType<typeof randomOf>;

const COMMON = [
  ['  count++;\n'],
  ['  log(value);\n'],
  ['\n'],
  ['  if (!value) {\n', '    return null;\n', '  }\n'],
  ['  for (const item of items) {\n', '    log(item);\n', '  }\n'],
];

/** Writes code in which, as in real code, most lines also occur elsewhere. The other lines hold `author` and a number. */
export function coder({ below, pick }: Random, author: string) {
  let count = 0;
  const name = () => `${author}_${count++}`;
  const statement = () => (below(2) ? [`  const ${name()} = 1;\n`] : pick(COMMON));
  const body = () => Array.from({ length: below(4) }, statement).flat();
  const result = () => (below(2) ? '  return value;\n' : `  return ${name()};\n`);
  return { name, statement, func: () => [`function ${name()}(value) {\n`, ...body(), result(), '}\n', '\n'] };
}

/**
 * A file that the agent changed in several blocks, after which the user took some of them back by hand and changed
 * others. `right` is what undo should leave: the original with the user's own changes.
 */
export function mergeCase(seed: number, { ownEdits }: { ownEdits: boolean }) {
  const random = randomOf(seed);
  const [first, agent, user] = ['old', 'agent', 'user'].map((author) => coder(random, author));
  const blocks = Array.from({ length: 2 + random.below(7) }, () => {
    const original = first.func();
    const changedBy = (writer: typeof first) => {
      const line = 1 + random.below(original.length - 3);
      return random.pick([
        [],
        [...original, ...writer.func()],
        writer.func(),
        original.toSpliced(1, 0, ...writer.statement(), ...writer.statement()),
        original.toSpliced(line, 1, `  ${writer.name()}();\n`),
      ]);
    };
    const hand = random.pick(['nobody', 'agent', 'agent', 'taken back', ownEdits ? 'user' : 'nobody']);
    const base = hand === 'agent' || hand === 'taken back' ? changedBy(agent) : original;
    const right = hand === 'user' ? changedBy(user) : original;
    return { original, base, present: hand === 'agent' ? base : right, right };
  });
  const text = (side: keyof (typeof blocks)[0]) => blocks.flatMap((block) => block[side]).join('');
  return { original: text('original'), base: text('base'), present: text('present'), right: text('right') };
}
