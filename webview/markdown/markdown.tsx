import type { MarkedToken, Token, Tokens } from 'marked';
import { type ComponentChildren, h } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { Icon } from '../controls/button';
import { FileLink } from '../controls/file-link';
import { scrollable } from '../controls/output';
import { noBlocks, parseBlocks } from './blocks';
import { CodeBlock } from './code-block';
import { placeInCode, placeInLink, splitAtPlaces } from './places';

/** Builds elements from the parser's tokens. No HTML is ever parsed, so markup in the text stays text. */
export function Markdown({ text, streaming }: { text: string; streaming?: boolean }) {
  const blocks = useRef(noBlocks);
  // A link's definition may come last, so a finished text is parsed as a whole.
  blocks.current = useMemo(() => parseBlocks(text, streaming ? blocks.current : noBlocks), [text, streaming]);
  return (
    <div class="markdown">
      {blocks.current.tokens.map((token, index) => (
        <Block key={index} token={token} />
      ))}
    </div>
  );
}

function Block({ token }: { token: Token }) {
  return useMemo(() => <>{draw(token)}</>, [token]);
}

const drawAll = (tokens: Token[] = []) => tokens.map(draw);

function draw(anyToken: Token): ComponentChildren {
  const token = anyToken as MarkedToken;
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'paragraph':
      return <p>{drawAll(token.tokens)}</p>;
    case 'heading':
      return h(`h${token.depth}`, null, drawAll(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, drawAll(token.tokens));
    case 'hr':
    case 'br':
      return h(token.type, null);
    case 'list':
      return token.ordered ? <ol start={token.start || 1}>{drawAll(token.items)}</ol> : <ul>{drawAll(token.items)}</ul>;
    case 'list_item':
      return <li class={token.task ? 'task' : undefined}>{drawAll(token.tokens)}</li>;
    case 'checkbox':
      return <Checkbox checked={token.checked} />;
    case 'table':
      return <Table table={token} />;
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0] ?? ''} />;
    case 'codespan':
      return linked(token.text, <code>{token.text}</code>);
    case 'link':
      return <Link href={token.href} text={token.text} />;
    case 'image':
      return <Link href={token.href} text={`Image: ${token.text || token.href}`} />;
    case 'text':
      return token.tokens ? drawAll(token.tokens) : prose(decodeEntities(token.text));
    case 'escape':
      return token.text;
    case 'html':
      return token.block ? <p class="verbatim">{token.raw}</p> : token.raw;
  }
}

function prose(text: string): ComponentChildren {
  return splitAtPlaces(text).map((piece, index) => (index % 2 ? linked(piece, piece) : piece));
}

function linked(text: string, content: ComponentChildren): ComponentChildren {
  const place = placeInCode(text);
  return place ? <FileLink {...place}>{content}</FileLink> : content;
}

/** A link to the web or to a file. Any other address, such as `command:`, is shown as plain text. */
function Link({ href, text }: { href: string; text: string }) {
  const words = /^`[^`]+`$/.test(text) ? <code>{text.slice(1, -1)}</code> : text.replace(/^(\*+)(.+)\1$/, '$2');
  if (/^https?:\/\//i.test(href)) {
    return (
      <a href={href} title={href}>
        {words}
      </a>
    );
  }
  const place = placeInLink(href);
  return place ? <FileLink {...place}>{words}</FileLink> : <span>{words}</span>;
}

function Checkbox({ checked }: { checked: boolean }) {
  return (
    <span role="img" aria-label={checked ? 'Done' : 'Not done'}>
      <Icon name={checked ? 'pass-filled' : 'circle-large'} />{' '}
    </span>
  );
}

function Table({ table }: { table: Tokens.Table }) {
  const cells = (row: Tokens.TableCell[]) =>
    row.map((cell) => h(cell.header ? 'th' : 'td', { style: { textAlign: cell.align } }, drawAll(cell.tokens)));
  return (
    <div class="table" {...scrollable('Table')}>
      <table>
        <thead>
          <tr>{cells(table.header)}</tr>
        </thead>
        <tbody>{table.rows.map((row) => h('tr', null, cells(row)))}</tbody>
      </table>
    </div>
  );
}

const entities = new Map<string, string>();

/** The browser knows the names. It is given one entity at a time, and never any markup. */
function decodeEntities(text: string): string {
  return text.replace(/&#?\w{1,32};/g, (entity) => {
    const decoded =
      entities.get(entity) ?? new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent;
    entities.set(entity, decoded);
    return decoded;
  });
}
