import { runInNewContext } from 'node:vm';
import { ToolError } from '../base/errors';
import { headOf } from '../base/strings';
import { bufferOf } from './codec';
import { decodeText } from './encoding';

const MOST_BYTES = 5 << 20;
/** Converting blocks the process, so only this much of a page's markup is converted. */
const LONGEST_HTML = 400_000;
const CONVERSION_MS = 3000;
const LONGEST_TEXT = 40_000;
const UNSEEN = /<!--[\s\S]*?(?:-->|$)|<(script|style|noscript|template|svg)(?=[\s>])[\s\S]*?(?:<\/\1\s*>|$)/gi;

export async function readBody(response: Response, limit: number): Promise<{ bytes: Uint8Array; isCut: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limit)), isCut: size > limit };
}

export async function pageText(response: Response, url: URL): Promise<string> {
  const type = response.headers.get('content-type')?.toLowerCase() ?? '';
  const notText = () =>
    new ToolError(`${url.href} is ${type.split(';')[0] || 'binary'}, and webfetch reads only text.`);
  if (/^(?:image\/(?!svg)|audio\/|video\/|font\/|application\/(?:pdf|zip|gzip))/.test(type)) {
    await response.body?.cancel();
    throw notText();
  }
  const { bytes, isCut } = await readBody(response, MOST_BYTES);
  const start = bufferOf(bytes).toString('latin1', 0, 2048);
  const [, charset] = /charset=["']?([\w-]+)/i.exec(type) ?? /<meta[^>]+charset=["']?([\w-]+)/i.exec(start) ?? [];
  const source = decodeText(bytes, charset);
  if (source === undefined) throw notText();
  const isHtml = type ? type.includes('html') : /^\s*<(?:!doctype html|html)/i.test(source);
  const html = isHtml ? source.replace(UNSEEN, '') : '';
  const text = isHtml ? await markdownOf(headOf(html, LONGEST_HTML), url) : source;
  if (!isCut && html.length <= LONGEST_HTML && text.length <= LONGEST_TEXT) return text;
  return `${headOf(text, LONGEST_TEXT)}\n\n[The page is longer, and the rest is left out.]`;
}

/** The parts of a DOM element that are used here; the core has no DOM types. */
interface Element {
  getAttribute(name: string): string | null;
  textContent: string | null;
  previousElementSibling: unknown;
  parentElement: Element | null;
  children: { length: number };
}

async function markdownOf(html: string, page: URL): Promise<string> {
  const { default: Turndown } = await import('turndown');
  const converter = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' });
  const rule = (filter: string[], replacement: (content: string, element: Element) => string) =>
    converter.addRule(filter.join(), { filter: (node) => filter.includes(node.nodeName.toLowerCase()), replacement });
  // A model reads `snake_case` better than `snake\_case`.
  converter.escape = (text) => text;
  rule(['title'], (content) => `${content}\n\n`);
  rule(['img'], (_, image) => (image.getAttribute('alt') ? `[image: ${image.getAttribute('alt')}]` : ''));
  rule(['a'], (content, link) => {
    const href = link.getAttribute('href');
    const target = href && !href.startsWith('#') ? URL.parse(href, page.href) : null;
    return content.trim() && target?.protocol.startsWith('http') ? `[${content.trim()}](${target.href})` : content;
  });
  rule(['pre'], (content, block) =>
    /^\s*```/.test(content) ? content : `\n\n\`\`\`\n${block.textContent?.trimEnd()}\n\`\`\`\n\n`,
  );
  rule(['td', 'th'], (content) => ` ${content.trim().replace(/\s+/g, ' ').replaceAll('|', '\\|')} |`);
  rule(['thead', 'tbody', 'tfoot'], (content) => content);
  rule(['tr'], (content, row) => {
    const isFirst = !row.previousElementSibling && !row.parentElement?.previousElementSibling;
    return `\n|${content.replaceAll('\n\n', '  |')}${isFirst ? `\n|${' --- |'.repeat(row.children.length)}` : ''}`;
  });
  try {
    // Deep nesting or long runs of spaces can take the converter minutes, and only `vm` can stop running code.
    return runInNewContext('convert()', { convert: () => converter.turndown(html) }, { timeout: CONVERSION_MS });
  } catch {
    return html
      .replace(/<[^<>]*>/g, ' ')
      .replace(/\s+/g, ' ')
      .trim();
  }
}
