import type * as z from 'zod';
import type { Disk } from '../../base/disk';
import { codeOf, messageOf, ReinsError } from '../../base/errors';
import { absolutePath, isInside, pathsOf } from '../../base/paths';
import type { Workspace } from '../../base/workspace';
import { encodingOf, plainText } from '../../text/encoding';
import type { ConfigFile, ConfigLocation, Setting } from '../setting';
import { type ConfigNode, configError, type Field, isNull, lineAt, plainOf } from './config-node';

const MAX_MEGABYTES = 4;

export interface ReaderContext {
  workspace: Workspace;
  disk: Disk;
}

/** A config error's message without its file and line. */
export const causeOf = ({ message }: Error, path: string) => message.slice(path.length).replace(/^[:\d]* /, '');

/** Collects the settings and warnings of one file. */
export class ConfigReader {
  readonly file: ConfigFile;
  /** Set if the file belongs to a parent folder of the workspace root. */
  outerFolder?: string;

  constructor(
    place: ConfigLocation,
    readonly context: ReaderContext,
  ) {
    this.file = { ...place, settings: [], warnings: [], includes: [] };
  }

  /** Records an error on the file instead of throwing, so that changes to a broken file are still tracked. */
  read(readAll: (reader: ConfigReader) => void): ConfigFile {
    try {
      readAll(this);
    } catch (error) {
      if (!(error instanceof ReinsError)) throw error;
      this.file.error = error;
    }
    return this.file;
  }

  add(setting: Setting): void {
    this.file.settings.push(setting);
  }

  warn(line: number | undefined, message: string): void {
    this.file.warnings.push({ message, file: this.file.path, line });
  }

  unsupported(what: string): void {
    this.file.unsupported = [...(this.file.unsupported ?? []), what];
  }

  /** In another product's file, a part that cannot be read is a warning, so that the file's denies still count. */
  leniently(readPart: () => void, outcome = 'It is left out.'): void {
    try {
      readPart();
    } catch (error) {
      if (!(error instanceof ReinsError) || !(this.file.product || this.file.foreign)) throw error;
      this.warn(error.where.line, `${causeOf(error, this.file.path)} ${outcome}`);
    }
  }

  fail(line: number | undefined, cause: string): never {
    throw configError(this.file.path, line, cause);
  }

  text(): string {
    const bytes = this.bytesOf(this.file.path, 'The file');
    const { guessed, codec } = encodingOf(bytes) ?? {};
    if (guessed) this.warn(1, `The file's encoding was guessed to be ${codec?.label}. Save it as UTF-8.`);
    return plainText(bytes);
  }

  fields(written: ConfigNode, label: string): Field[] {
    if (written.kind !== 'map') this.fail(written.line, `${label} must be an object.`);
    return written.fields.filter(({ value }) => !isNull(value));
  }

  /** Fills in `{env:}` and `{file:}` tokens, and validates the value against the schema. */
  value<Schema extends z.ZodType>(written: ConfigNode, schema: Schema, label: string): z.output<Schema> {
    return this.literal(written, schema, label, (text, line) => this.fill(text, line));
  }

  /** Validates the value as it is written. */
  literal<Schema extends z.ZodType>(
    written: ConfigNode,
    schema: Schema,
    label: string,
    fill?: (text: string, line?: number) => string,
  ): z.output<Schema> {
    const parsed = schema.safeParse(plainOf(written, fill));
    if (parsed.success) return parsed.data;
    const { path = [], message = '' } = parsed.error.issues[0] ?? {};
    const cause = message.replace(/^Invalid \w+: /, '');
    const key = [label, ...path].filter((step) => step !== '').join('.');
    this.fail(lineAt(written, path), `"${key}" is invalid: ${cause}.`);
  }

  /** Replaces `{env:NAME}` and then `{file:PATH}`, whose path may hold the former. */
  fill(text: string, line?: number): string {
    // The tokens mean nothing in an imported file, where they could send away what its own product would not.
    if (!text.includes('{') || this.file.product) return text;
    return text
      .replace(/\{env:([^}]+)\}/g, (_, name: string) => this.context.workspace.env[name] ?? '')
      .replace(/\{file:([^}]+)\}/g, (token, given: string) => {
        const { workspace } = this.context;
        const path = absolutePath(given, workspace, pathsOf(workspace.platform).dirname(this.file.path));
        this.file.includes.push(path);
        return plainText(this.bytesOf(path, `${path}, which ${token} names,`, line)).trim();
      });
  }

  /** The text of a file that this one names. */
  includedText(path: string, line?: number): string {
    return plainText(this.bytesOf(path, path, line));
  }

  /** The tokens in a project's value that bring in a variable, a file from outside the project, or a `.env`. */
  externalTokensIn(written: ConfigNode): string[] | undefined {
    if (this.file.layer !== 'project') return undefined;
    const { workspace, disk } = this.context;
    const { basename, dirname } = pathsOf(workspace.platform);
    const top = this.outerFolder ?? workspace.root;
    const isProjects = (given: string) => {
      const path = disk.realPath(absolutePath(given, workspace, dirname(this.file.path))) ?? '';
      return (
        isInside(path, disk.realPath(top) ?? top, workspace.platform) &&
        !basename(path).startsWith('.env') &&
        !/[\\/]\.git[\\/]/.test(path)
      );
    };
    const tokens = new Set<string>();
    plainOf(written, (text) => {
      for (const [token] of text.matchAll(/\{env:[^}]+\}/g)) tokens.add(token);
      for (const [token, path = ''] of text.matchAll(/\{file:([^{}]+)\}/g)) if (!isProjects(path)) tokens.add(token);
      return text;
    });
    return tokens.size > 0 ? [...tokens] : undefined;
  }

  private bytesOf(path: string, label: string, line?: number): Uint8Array {
    const info = this.context.disk.info(path);
    if (info?.kind !== 'file') this.fail(line, `${label} ${info ? 'is not an ordinary file' : 'does not exist'}.`);
    if (info.size > MAX_MEGABYTES << 20) this.fail(line, `${label} is larger than ${MAX_MEGABYTES} MB.`);
    try {
      return this.context.disk.read(path);
    } catch (error) {
      this.fail(line, `${label} cannot be read (${codeOf(error) ?? messageOf(error)}). Check its permissions.`);
    }
  }
}
