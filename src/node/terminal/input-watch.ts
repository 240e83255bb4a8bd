import { stripVTControlCharacters } from 'node:util';

const LOOK_EVERY_MS = 400;
const LONGEST_PAUSE_MS = 2000;
/** How long the output must have stood still before its last line alone counts as evidence. */
const PROMPT_SILENCE_MS = 1500;
const KEPT_CHARACTERS = 2000;
const FULL_SCREEN = { enter: '\x1b[?1049h', leave: '\x1b[?1049l' };

export function endsInPrompt(output: string): boolean {
  const lines = stripVTControlCharacters(output).split('\n');
  const last = lines.at(-1) ?? '';
  // A menu puts its choices below the question, and leaves the cursor on the last one.
  const isMenu = last.trim() !== '' && lines.slice(-15).some((line) => /^\s*[?❯◆] /.test(line));
  return isMenu || (/([:?>$#›»]|\[[^\][]{0,20}\]|\([^()]{0,40}\))[ \t]*$/.test(last) && !/\d%|\d\/\d/.test(last));
}

export class InputWatch {
  readonly waiting: Promise<void>;
  private tail = '';
  private fullScreen = false;
  private lastOutputAt = Date.now();
  private timer?: NodeJS.Timeout;

  /** `kernelSays` gives undefined if it cannot tell. The last line of output then decides. */
  constructor(kernelSays: () => boolean | undefined) {
    this.waiting = new Promise((resolve) => {
      const look = () => {
        const silence = Date.now() - this.lastOutputAt;
        if (silence >= LOOK_EVERY_MS && (kernelSays() ?? this.seemsToAsk(silence))) return resolve();
        this.timer = setTimeout(look, Math.min(LOOK_EVERY_MS + silence / 5, LONGEST_PAUSE_MS));
      };
      this.timer = setTimeout(look, LOOK_EVERY_MS);
    });
  }

  saw(output: string): void {
    this.lastOutputAt = Date.now();
    const recent = this.tail + output;
    const [entered, left] = [recent.lastIndexOf(FULL_SCREEN.enter), recent.lastIndexOf(FULL_SCREEN.leave)];
    if (entered !== left) this.fullScreen = entered > left;
    this.tail = recent.slice(-KEPT_CHARACTERS);
  }

  end(): void {
    clearTimeout(this.timer);
  }

  private seemsToAsk(silence: number): boolean {
    return silence >= PROMPT_SILENCE_MS && (this.fullScreen || endsInPrompt(this.tail));
  }
}
