/** Harmless programs that log their own calls. */
export const STUBS = ['alpha', 'beta', 'gamma'];
/** The real programs that a generated line can reach. */
export const TOOLS = ['bash', 'sh', 'env', 'timeout', 'nice', 'nohup', 'xargs', 'find', 'cat', 'head', 'tee', 'stdbuf'];

/** mulberry32 */
function randomFrom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const single = (text: string) => `'${text.replaceAll("'", String.raw`'\''`)}'`;
const double = (text: string) => `"${text.replace(/[\\"$`]/g, '\\$&')}"`;
const backticks = (text: string) => `\`${text.replace(/[\\`$]/g, '\\$&')}\``;

/** A shell line that depends on nothing but the seed. It names no path outside its folder. */
export function lineFor(seed: number): string {
  const random = randomFrom(seed);
  const below = (count: number) => Math.floor(random() * count);
  const one = <T>(...choices: T[]): T => choices[below(choices.length)] as T;
  const any = (...makers: (() => string)[]) => one(...makers)();
  let names = 0;

  function disguised(text: string): string {
    const cut = 1 + below(text.length - 1);
    const [head, tail] = [text.slice(0, cut), text.slice(cut)];
    const hex = `$'\\x${text.charCodeAt(0).toString(16)}'${text.slice(1)}`;
    const tricks = [
      single(text),
      double(text),
      `${head}\\${tail}`,
      `${head}""${tail}`,
      `${head}\\\n${tail}`,
      hex,
      `$"${text}"`,
    ];
    return below(2) ? text : one(...tricks, `${head}{${tail},}`);
  }
  const stub = () => disguised(one(...STUBS));
  const variable = () => one('a', 'b');
  const output = () => one(disguised(`out${below(3)}`), disguised(`out${below(3)}`), '$f', '"${f}"');
  const secret = () => one(disguised(`secret${below(2)}`), 'secr*', 'secret[0]', 'secret{0,1}', '$s');
  const text = (line: string) => one(single, double)(line);

  const argument = (depth: number): string =>
    depth <= 0 || below(2)
      ? one('x', '-v', '"a b"', "'c;d'", '$a', '"$b"', 'beta', '\\;', "'$(gamma)'")
      : any(
          () => `$( ${list(depth - 1)} )`,
          () => `"pre $( ${list(depth - 1)} )"`,
          () => backticks(list(depth - 1)),
          () => `<(${list(depth - 1)})`,
          () => `\${none:-${argument(depth - 1)}}`,
          () => `"\${PWD#$( ${list(depth - 1)} )}"`,
          () => `{x,$(${stub()})}`,
          () => `"\${none:-${argument(depth - 1)}}"`,
          () => `\${PWD/x/${argument(depth - 1)}}`,
          () => `$(( ${argument(depth - 1)} ))`,
          () => `$((1 + $(${stub()}; echo 1)))`,
          () => `\${PWD:0:$(${stub()}; echo 1)}`,
        );

  const launched = (depth: number): string =>
    any(
      () => `${stub()} ${argument(depth)}`,
      () => `${stub()} ${argument(depth)}`,
      () => `${one('cat', 'head -n 1', 'cat --')} ${secret()}`,
      () => `tee ${output()}`,
      () => `${one('$a', '"$b"', '${a}', '${a:-beta}', '${b%x}')} x`,
      () =>
        `${one('env', 'env -u X A=1', 'timeout 9', 'timeout -s KILL 9', 'nice', 'nice -n1', 'nohup', 'stdbuf -oL')} ${launched(depth)}`,
      () => (depth > 0 ? `${one('sh -c', 'bash -c', 'bash -ec')} ${text(list(depth - 1))}` : stub()),
      () => `sh -c '"$@"' sh ${launched(depth - 1)}`,
      () => `find . -maxdepth 0 -exec ${stub()} {} ${one('\\;', '+')}`,
    );

  const redirect = () =>
    any(
      () => `${one('>', '>>', '2>', '&>', '>|', '<>', '3>', '>&')}${one('', ' ')}${output()}`,
      () => `< ${secret()}`,
      () => one('2>&1', '>&2', '<<< x'),
    );

  function heredoc(depth: number): string {
    const end = `END${names++}`;
    const [reader, body] = below(2)
      ? [one('sh', 'bash -s'), list(depth - 1)]
      : ['cat', `a && ${stub()} ${argument(depth)}`];
    return `{ ${reader} ${one('<<', '<<-')}${one(end, `'${end}'`, `\\${end}`)}\n${body}\n${end}\n}`;
  }

  const simple = (depth: number): string =>
    any(
      () => launched(depth),
      () => `${one('CI=1', 'X=y', 'a=gamma', 'command', 'time', '!')} ${launched(depth)}`,
      () => `${launched(depth)} ${redirect()}`,
      () => `${redirect()} echo ${argument(depth)}`,
      () =>
        `${one('', '', 'export ', 'declare ', 'local ')}${variable()}=${one(...STUBS, 'true', '"env beta"', '$b', "''")}`,
      () => one('f=out1', 'f=out2', 's=secret1', 'cd sub', 'cd sub', 'cd absent', 'pushd sub', 'popd', 'true', 'false'),
      () => one('a+=x', 'unset a', 'read b <<< gamma', ': ${b:=gamma}', 'shift', 'set -- beta', 'break', 'return'),
      () => `echo x | xargs ${one('', '-n1 ', '-I% ')}${launched(0)}`,
    );

  function command(depth: number): string {
    if (depth <= 0 || below(5) < 2) return simple(depth);
    const inner = () => list(depth - 1);
    const name = `fn${names++}x`;
    return any(
      () => `( ${inner()} )`,
      () => `{ ${inner()}; }`,
      () => `{ ${inner()}; } ${redirect()}`,
      () => `if ${inner()}; then ${inner()}; else ${inner()}; fi`,
      () => `for ${one('a', 'i')} in ${one('true beta', '1 2', 'alpha')}; do ${inner()}; done`,
      () => `for ((${name}=0; ${name}<2; ${name}++)); do ${inner()}; done`,
      () => `echo x | while read l; do ${inner()}; done`,
      () => `case ${argument(depth - 1)} in y) ${inner()};; *) ${inner()};& z) ${inner()};; esac`,
      () => `{ ${name}() { ${inner()}; }; ${one('', `${simple(0)}; `)}${name} gamma; }`,
      () => `{ function ${name} { $1 x; }; ${name} ${stub()}; }`,
      () => `[[ -n ${argument(depth)} ]]`,
      () => `eval ${text(inner())}`,
      () => `trap ${text(inner())} EXIT`,
      () => heredoc(depth),
    );
  }

  function list(depth: number): string {
    let line = command(depth);
    while (below(5) < 2) line += one('; ', ' && ', ' || ', ' | ', '\n', ' & ', ' # beta\n') + command(depth);
    return line;
  }

  const line = `a=true b=true f=out0 s=secret0; ${list(1 + below(2))}`;
  if (below(4) > 0) return line;
  // A stray character finds the places where the parser and bash read a line differently.
  const at = below(line.length);
  return line.slice(0, at) + one(...'\'"\\`$#;&|()<>\n\t =!*') + line.slice(at);
}
