import { useEffect, useState } from 'preact/hooks';
import { CopyButton, IconButton } from '../controls/button';
import { scrollable } from '../controls/output';
import { post } from '../host';

const MAX_HIGHLIGHTED_LENGTH = 20_000;

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const coloured = useHighlight(code, language);
  return (
    <div class="code-block">
      <div class="line">
        <span class="grow clip muted">{language}</span>
        <CopyButton text={code} />
        <IconButton icon="insert" label="Insert at cursor" onClick={() => post({ type: 'insert', text: code })} />
      </div>
      <pre {...scrollable('Code')}>
        <code dangerouslySetInnerHTML={{ __html: coloured.html }} />
        <code>{code.slice(coloured.code.length)}</code>
      </pre>
    </div>
  );
}

const uncoloured = { code: '', html: '' };

/**
 * Highlights the start of the code. While a block streams, the longer it is, the less often it is highlighted again.
 */
function useHighlight(code: string, language: string) {
  const [coloured, setColoured] = useState(uncoloured);
  useEffect(() => {
    if (!language || code.length > MAX_HIGHLIGHTED_LENGTH) return;
    const colour = async () => {
      const html = (await import('./highlight')).highlight(code, language);
      if (html !== undefined) setColoured({ code, html });
    };
    // Code that cannot be coloured is still readable.
    const timer = setTimeout(() => colour().catch(() => {}), code.length / 50);
    return () => clearTimeout(timer);
  }, [code, language]);
  return code.startsWith(coloured.code) ? coloured : uncoloured;
}
