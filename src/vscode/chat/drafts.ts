import * as z from 'zod';
import { readPrivateJson, writePrivateJson } from '../../engine/light';
import type { Draft } from '../../protocol/view';
import { draftSchema } from './messages';

const MAX_PROMPTS = 100;
const SAVE_MS = 200;
const EMPTY: Draft = { text: '', chips: [] };
const VERSION = 1;
const stored = z.object({ drafts: z.record(z.string(), draftSchema), prompts: z.array(z.string()) });

/** What each message box of a workspace holds, and the prompts sent from them, in one private file. */
export class Drafts {
  prompts: string[];
  private readonly drafts: Map<string, Draft>;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly file: string,
    private readonly onError: (error: unknown) => void,
  ) {
    const { drafts = {}, prompts = [] } = stored.safeParse(readPrivateJson(file, VERSION)).data ?? {};
    this.drafts = new Map(Object.entries(drafts));
    this.prompts = prompts;
  }

  of(box: string): Draft {
    return this.drafts.get(box) ?? EMPTY;
  }

  change(box: string, changed: Partial<Draft>): void {
    const { text = this.of(box).text, chips = this.of(box).chips } = changed;
    if (text || chips.length > 0) this.drafts.set(box, { text, chips });
    else this.drafts.delete(box);
    this.saveSoon();
  }

  take(box: string): Draft {
    const draft = this.of(box);
    this.change(box, EMPTY);
    return draft;
  }

  remember(prompt: string): void {
    if (!prompt.trim()) return;
    this.prompts = [...this.prompts.filter((other) => other !== prompt), prompt].slice(-MAX_PROMPTS);
    this.saveSoon();
  }

  dispose(): void {
    if (this.timer) this.save();
  }

  private saveSoon(): void {
    this.timer ??= setTimeout(() => this.save(), SAVE_MS);
  }

  private save(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    try {
      writePrivateJson(this.file, VERSION, { drafts: Object.fromEntries(this.drafts), prompts: this.prompts });
    } catch (error) {
      this.onError(error);
    }
  }
}
