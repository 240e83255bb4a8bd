import * as vscode from 'vscode';
import type { LiveShell, ShellView } from '../../engine';

const DRAW_EVERY_MS = 16;
/** About 4 MB a second, which the editor can draw. The model's copy is not cut by this. */
const MOST_CHARACTERS_A_DRAW = 64_000;
const END_BRACKETED_PASTE = '\x1b[?2004l';

const dim = (text: string) => `\x1b[2m${text}\x1b[0m`;

/** A command must not be able to redraw its own echo. */
const visible = (line: string) =>
  line.replace(/[^\P{Cc}\n\t]/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);

export class TerminalView implements ShellView {
  private readonly written = new vscode.EventEmitter<string>();
  private readonly renamed = new vscode.EventEmitter<string>();
  private readonly terminal: vscode.Terminal;
  private isOpen = false;
  private undrawn = '';
  private skipped = false;
  private atLineStart = true;
  private drawing?: NodeJS.Timeout;

  /** A job's terminal is named after its command, and stays in the background until the user opens it. */
  constructor(shell: LiveShell, job?: string) {
    const resize = (size?: vscode.TerminalDimensions) => size && shell.resize(size.columns, size.rows);
    this.terminal = vscode.window.createTerminal({
      name: job ? `Reins job: ${visible(job).replace(/\s+/g, ' ').slice(0, 40)}` : 'Reins',
      iconPath: new vscode.ThemeIcon(job ? 'server-process' : 'sparkle'),
      isTransient: true,
      pty: {
        onDidWrite: this.written.event,
        onDidChangeName: this.renamed.event,
        open: (size?: vscode.TerminalDimensions) => {
          this.isOpen = true;
          resize(size);
          this.draw();
        },
        close: () => void shell.close(),
        handleInput: (input: string) => shell.type(input),
        setDimensions: resize,
      },
    });
    if (!job) this.reveal();
    let host: string | undefined;
    shell.on('text', (text) => this.write(text));
    shell.on('prompt', () => {
      if (!this.atLineStart) this.write('\r\n');
      if (host !== shell.place?.host) this.renamed.fire(shell.place?.host ? `Reins: ${shell.place.host}` : 'Reins');
      host = shell.place?.host;
    });
    shell.on('gone', () => this.terminal.dispose());
  }

  reveal(): void {
    this.terminal.show(true);
  }

  showCommand(line: string, workdir?: string): void {
    const where = workdir ? dim(`  # in ${visible(workdir)}`) : '';
    const text = `\x1b[1m${visible(line.trimEnd())}\x1b[0m${where}\n`;
    this.write(END_BRACKETED_PASTE + text.replaceAll('\n', '\r\n'));
  }

  private write(text: string): void {
    this.atLineStart = /[\r\n]$/.test(text);
    this.undrawn += text;
    if (this.undrawn.length > 2 * MOST_CHARACTERS_A_DRAW) {
      const kept = this.undrawn.slice(-MOST_CHARACTERS_A_DRAW);
      this.undrawn = kept.slice(kept.indexOf('\n') + 1);
      this.skipped = true;
    }
    this.drawing ??= setTimeout(() => this.draw(), DRAW_EVERY_MS);
  }

  private draw(): void {
    this.drawing = undefined;
    if (!this.isOpen) return;
    const gap = this.skipped ? `\r\n${dim('[output came too fast to show here]')}\r\n` : '';
    this.written.fire(gap + this.undrawn);
    this.undrawn = '';
    this.skipped = false;
  }
}
