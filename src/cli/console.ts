/** Escape sequences from a model or a file would otherwise drive the user's terminal. */
const CONTROL_CHARACTERS = /[^\P{Cc}\n\t]/gu;

const harmless = (text: string) => text.replaceAll('\r\n', '\n').replace(CONTROL_CHARACTERS, '�');

export function print(text: string): void {
  process.stdout.write(process.stdout.isTTY ? harmless(text) : text);
}

/** One line of progress or warning. */
export function tell(line: string): void {
  process.stderr.write(`${harmless(line)}\n`);
}

export async function flushed(): Promise<void> {
  const pending = [process.stdout, process.stderr].filter((stream) => stream.writableLength > 0);
  await Promise.all(pending.map((stream) => new Promise((done) => stream.write('', done))));
}
