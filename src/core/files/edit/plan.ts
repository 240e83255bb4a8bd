import { ToolError } from '../../base/errors';
import { pathsOf } from '../../base/paths';
import { REDACTED } from '../../base/secrets';
import { emptyFileBytes } from '../../text/encoding';
import type { Replacement } from '../../text/lines';
import type { ToolContext } from '../../tool-api/tool';
import type { FileServices } from '../file-services';
import { encodingSetting, isNotebook, type OpenFile, openFile, type Target, targetOf } from '../open-file';
import { type Content, TextFile } from '../text-file';

export interface PlannedChange {
  file: OpenFile;
  /** Absent where the file is removed, or is binary and only moved. */
  after?: Content;
  movedTo?: Target;
  /** The model has read the file's current text, so the new text counts as read too. */
  seenByModel: boolean;
  /** The model gave all of the new text. */
  rewritten?: boolean;
  /** The quote matched only loosely, so the model is shown the resulting diff. */
  inexact?: boolean;
  /** The model's own command changed the file after the model read it. */
  changedByCommand?: boolean;
  /** The text as the model wrote it, where a formatter has changed it since. */
  unformatted?: string;
  formatProblems?: string[];
  /** What an edit replaced in the old text. */
  replacements?: Replacement[];
}

export interface Edit {
  replacements: Replacement[];
  inexact?: boolean;
  /** One quote matched in several places. */
  repeated?: boolean;
}

/** `mayShow` says whether an error may quote the file. */
export type Editing = (content: Content, mayShow: boolean) => Edit;

const DEVICE_NAME = /^(con|prn|aux|nul|com\d|lpt\d) *(\..*)?$/i;

/** Works out changes without making them, and refuses those that could cost the user work. */
export class Planner {
  constructor(
    private readonly services: FileServices,
    private readonly context: ToolContext,
  ) {}

  /** An edit quotes what it replaces, so it needs no earlier read. */
  async edit(given: string, editing: Editing): Promise<PlannedChange> {
    const file = await this.openExisting(given);
    const { content } = file;
    if (!content) throw new ToolError(`${file.shown} is a binary file, and cannot be edited as text.`);
    const afterCommand = this.editAfterOwnCommand(file, content, editing);
    const seenByModel = !!afterCommand || this.checkNotStale(file);
    const { replacements, inexact } =
      afterCommand ?? editing(content, seenByModel || this.context.policy.mayRead(file.path));
    const after = withoutHiddenKey(content, content.edited(replacements));
    return { file, after, seenByModel, inexact, replacements, changedByCommand: !!afterCommand };
  }

  async write(given: string, text: string, { onlyNew = false } = {}): Promise<PlannedChange> {
    if (given.endsWith('/')) throw new ToolError(`${given} names a folder. Name a file; its folders are made with it.`);
    const file = await this.open(given);
    if (file.bytes && !file.content) throw new ToolError(`${file.shown} is a binary file. Remove it first.`);
    if (!file.bytes) this.checkName(file);
    const content = file.content ?? (await this.emptyFile(file));
    const fresh = content.normalise(text);
    if (content.text !== '' && onlyNew) {
      throw new ToolError(`oldString is empty, but ${file.shown} is not. Quote the text to replace.`);
    }
    if (!(content instanceof TextFile)) {
      throw new ToolError(`${file.shown} is a notebook, whose outputs would be lost. Edit the text of its cells.`);
    }
    if (content.text !== '') this.checkWasReadWhole(file);
    const after = withText(content, fresh);
    if (isNotebook(file) && !(await import('../notebook')).Notebook.parse(after)) {
      throw new ToolError('A notebook must be valid JSON with a "cells" array.');
    }
    return { file, after: withoutHiddenKey(content, after), seenByModel: true, rewritten: true };
  }

  async remove(given: string): Promise<PlannedChange> {
    const file = await this.openExisting(given);
    this.checkRemovable(file);
    return { file, seenByModel: this.checkNotStale(file) };
  }

  async move(given: string, destination: string, editing?: Editing): Promise<PlannedChange> {
    const change = editing ? await this.edit(given, editing) : await this.remove(given);
    const { file } = change;
    const { bytes, ...movedTo } = await this.open(destination);
    const after = change.after ?? file.content;
    if (movedTo.path === file.path) return { ...change, after: after ?? this.refuseMove(movedTo) };
    if (bytes) this.refuseMove(movedTo);
    this.checkRemovable(file);
    this.checkName(movedTo);
    return { ...change, after, movedTo };
  }

  /** With auto-save, a buffer is often saved while the approval is open. The same change then goes to the disk. */
  async followSave(change: PlannedChange): Promise<PlannedChange> {
    const { file, after } = change;
    if (!after || file.unsaved === undefined || this.services.files.unsavedText(file.real) !== undefined) return change;
    const { path, real, shown } = file;
    const saved = await openFile({ path, real, shown }, this.context.workspace, this.services);
    const { content } = saved;
    if (!(content instanceof TextFile) || content.text !== file.content?.text) return change;
    return { ...change, file: saved, after: withText(content, after.text) };
  }

  private refuseMove({ shown }: Target): never {
    throw new ToolError(`${shown} already exists. Move to another name, or delete it in an earlier patch.`);
  }

  private open(given: string): Promise<OpenFile> {
    const { workspace } = this.context;
    return openFile(targetOf(given, workspace, this.services), workspace, this.services);
  }

  private async openExisting(given: string): Promise<OpenFile> {
    const file = await this.open(given);
    if (!file.bytes) throw new ToolError(`${file.shown} does not exist. Find the file with glob, or create it.`);
    return file;
  }

  private async emptyFile(target: Target): Promise<TextFile> {
    const setting = await encodingSetting(target, this.context.workspace, this.services);
    return (await TextFile.decode(await emptyFileBytes(setting), setting)) ?? TextFile.ofBuffer('');
  }

  /** After the model's own formatter or `sed -i`, a quote that matches exactly and once needs no new read. */
  private editAfterOwnCommand({ real, unsaved }: OpenFile, content: Content, editing: Editing): Edit | undefined {
    const { seen, commandChanges } = this.services;
    if (unsaved !== undefined || !commandChanges?.madeLastChange(real)) return undefined;
    if (seen.knowledge(this.context.thread, real, content.text) !== 'stale') return undefined;
    try {
      const edit = editing(content, false);
      return edit.inexact || edit.repeated ? undefined : edit;
    } catch (error) {
      if (error instanceof ToolError) return undefined;
      throw error;
    }
  }

  /** False for a file that was never read; throws for one that has changed since. */
  private checkNotStale({ content, real, shown }: OpenFile): boolean {
    const knowledge = content ? this.services.seen.knowledge(this.context.thread, real, content.text) : 'unread';
    if (knowledge !== 'stale') return knowledge === 'current';
    throw new ToolError(`${shown} has changed since you read it. Read it again and keep those changes.`);
  }

  private checkWasReadWhole(file: OpenFile): void {
    if (!this.checkNotStale(file)) {
      throw new ToolError(`${file.shown} exists and you have not read it. Read it first, so that no work is lost.`);
    }
    const lines = this.services.seen.linesSeen(this.context.thread, file.real);
    if (lines === Infinity) return;
    throw new ToolError(
      `You have seen only part of ${file.shown}, and the rest would be lost. Change just that part, or read on from offset ${lines + 1}. To discard the file, delete it first.`,
    );
  }

  private checkRemovable({ path, shown, unsaved }: OpenFile): void {
    if (unsaved !== undefined) {
      throw new ToolError(`${shown} has unsaved changes in the editor. Ask the user to save or close it.`);
    }
    if (this.services.disk.linkTarget(path) !== undefined) {
      throw new ToolError(`${shown} is a link. Move or remove it with bash.`);
    }
  }

  /** `nul` is refused on every system: it is usually a mistake for /dev/null, and Windows could not check it out. */
  private checkName({ path }: Target): void {
    const { platform } = this.context.workspace;
    const name = pathsOf(platform).basename(path);
    if (!(platform === 'win32' ? DEVICE_NAME : /^nul$/i).test(name)) return;
    throw new ToolError(
      `"${name}" is a device name on Windows, where such a file is hard to delete. Use another name.`,
    );
  }
}

const withText = (file: TextFile, text: string) => file.edited([{ start: 0, end: file.text.length, text }]);

function withoutHiddenKey(before: Content, after: Content): Content {
  if (after.text.split(REDACTED).length <= before.text.split(REDACTED).length) return after;
  throw new ToolError(
    `The new text holds "${REDACTED}", which stands for a key that you were not shown. Edit around it, so that the key stays.`,
  );
}
