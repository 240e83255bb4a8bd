import { createScanner, type Node, parseTree } from 'jsonc-parser';
import { configError, lineFinder } from '../../core/config/read/config-node';
import { parseJsonc } from '../../core/config/read/jsonc';
import type { WrittenRule } from '../../core/config/setting';
import { wildcard } from '../../core/permissions/wildcard';

const SETTING = 'reins.permission';

/**
 * Puts each rule last among those of its name in the text of a settings.json, and leaves every comment and all else
 * in place. The library's own `modify` drops comments beside a removed key and reformats the lines around an edit.
 */
export function appendRules(file: string, source: string, rules: readonly WrittenRule[]): string {
  const root = parseJsonc(file, source, {});
  if (root.kind !== 'map') throw configError(file, root.line, 'The settings must be an object.');
  const settings = new JsonText(source);
  for (const { name, pattern, action } of rules) {
    if (/\{(env|file):/.test(name + pattern)) {
      const cause = 'A rule that holds "{env:" or "{file:" cannot be saved here. Keep it for the workspace instead.';
      throw configError(file, undefined, cause);
    }
    settings.makeObject([], SETTING);
    settings.makeObject([SETTING], name);
    const names = settings.at([SETTING]).children ?? [];
    const later = names.slice(names.findLastIndex((property) => keyOf(property) === name) + 1);
    const winner = later.find((property) => wildcard(keyOf(property))(name));
    if (winner) {
      const cause = `The rules for "${keyOf(winner)}" would outrank a new one for "${name}". Move them above "${name}".`;
      throw configError(file, lineFinder(source)(winner.offset), cause);
    }
    settings.remove([SETTING, name], pattern);
    settings.append([SETTING, name], pattern, JSON.stringify(action));
  }
  return settings.text;
}

const keyOf = (property: Node) => String(property.children?.[0]?.value);
const propertyOf = (object: Node, key: string) => object.children?.findLast((property) => keyOf(property) === key);
const endOf = ({ offset, length }: Node) => offset + length;

class JsonText {
  private readonly newline: string;
  private readonly step: string;

  constructor(public text: string) {
    this.newline = text.includes('\r\n') ? '\r\n' : '\n';
    this.step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    if (!parseTree(text)) this.text = `${text.trim() && text.trimEnd() + this.newline}{}${this.newline}`;
  }

  at(path: string[]): Node {
    let node = parseTree(this.text, [], { allowTrailingComma: true });
    for (const key of path) node = node && propertyOf(node, key)?.children?.[1];
    if (node?.type !== 'object') throw new Error(`${path.join('.')} is no object`);
    return node;
  }

  /** A bare action becomes the `*` rule of the new object. */
  makeObject(path: string[], key: string): void {
    const value = propertyOf(this.at(path), key)?.children?.[1];
    if (!value) this.append(path, key, '{}');
    if (value?.type !== 'string' && value?.type !== 'null') return;
    this.splice(value.offset, endOf(value), '{}');
    if (value.type === 'string') this.append([...path, key], '*', JSON.stringify(value.value));
  }

  append(path: string[], key: string, value: string): void {
    const object = this.at(path);
    const last = object.children?.at(-1);
    const closing = endOf(object) - 1;
    const contentEnd = this.text.slice(0, closing).trimEnd().length;
    const hasComma = last !== undefined && this.commaAfter(last) !== undefined;
    const entry = `${JSON.stringify(key)}: ${value}${hasComma ? ',' : ''}`;
    const outer = this.indentAt(object.offset);
    if (last && !this.text.slice(object.offset, closing).includes('\n'))
      this.splice(contentEnd, contentEnd, ` ${entry}`);
    else {
      const indent = last && this.indentAt(last.offset) !== outer ? this.indentAt(last.offset) : outer + this.step;
      this.splice(contentEnd, closing, `${this.newline}${indent}${entry}${this.newline}${outer}`);
    }
    if (last && !hasComma) this.splice(endOf(last), endOf(last), ',');
  }

  remove(path: string[], key: string): void {
    const object = this.at(path);
    const property = propertyOf(object, key);
    if (!property) return;
    const comma = this.commaAfter(property);
    const previous = comma === undefined ? object.children?.at(-2) : undefined;
    const commaBefore = previous && this.commaAfter(previous);
    if (comma !== undefined) this.splice(comma, comma + 1, '');
    const isAloneAtEnd = /^[ \t]*\r?\n/.test(this.text.slice(endOf(property)));
    const blank = isAloneAtEnd ? /(?:\r?\n)?[ \t]*$/ : /(?<=[,{])[ \t]*$|$/;
    this.splice(this.text.slice(0, property.offset).search(blank), endOf(property), '');
    if (commaBefore !== undefined) this.splice(commaBefore, commaBefore + 1, '');
  }

  private commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.text, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return this.text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  }

  private indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
  }

  private splice(from: number, to: number, inserted: string): void {
    this.text = this.text.slice(0, from) + inserted + this.text.slice(to);
  }
}
