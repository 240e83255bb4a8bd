import type { SessionState } from '../../src/protocol/events';
import { Button } from '../controls/button';
import { Popup } from '../controls/popup';
import { dollars, shortCount } from '../format';
import { tell } from '../host';

export function UsageMeter({ state: { usage, context, activity, title } }: { state: SessionState }) {
  if (!title) return null;
  const { input, output, reasoning, cache } = usage.tokens;
  const sent = input + cache.read + cache.write;
  const percent = context.limit ? Math.min(100, Math.round((100 * context.used) / context.limit)) : undefined;
  const used = percent === undefined ? `${shortCount(context.used)} tokens` : `${percent}%`;
  const cost = usage.cost === undefined ? undefined : dollars(usage.cost);
  const rows = [
    ['Context', `${shortCount(context.used)} of ${context.limit ? shortCount(context.limit) : 'an unknown limit'}`],
    ['Input tokens', shortCount(sent)],
    ['Cache hits', `${shortCount(cache.read)} (${sent ? Math.round((100 * cache.read) / sent) : 0}%)`],
    ['Output tokens', shortCount(output + reasoning)],
    ['Of them reasoning', shortCount(reasoning)],
    ['Cost', cost ?? 'Unknown'],
  ];
  const summary = cost ? `${used} · ${cost}` : used;
  const face = (
    <>
      {percent !== undefined && <Ring percent={percent} />}
      {summary}
    </>
  );
  return (
    <Popup
      label={`Usage of context and cost: ${summary}${cost ? '' : ', cost unknown'}`}
      role="dialog"
      class="usage"
      face={face}
    >
      {(close) => (
        <div class="panel">
          <dl>
            {rows.map(([name, value]) => (
              <div key={name} class="line">
                <dt class="grow muted">{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
          {context.instructions && (
            <dl>
              <div class="line">
                <dt class="grow">Instructions</dt>
                <dd>{shortCount(context.instructions.reduce((sum, { tokens }) => sum + tokens, 0))}</dd>
              </div>
              {context.instructions.map(({ file, tokens }) => (
                <div key={file} class="line" title={`${file} adds about ${tokens} tokens to each request`}>
                  <dt class="grow muted">{file.split(/[\\/]/).slice(-2).join('/')}</dt>
                  <dd>{shortCount(tokens)}</dd>
                </div>
              ))}
            </dl>
          )}
          <Button
            disabled={activity.kind !== 'idle'}
            onClick={() => {
              close();
              tell({ type: 'compact' });
            }}
          >
            Compact conversation
          </Button>
        </div>
      )}
    </Popup>
  );
}

function Ring({ percent }: { percent: number }) {
  return (
    <svg class="ring" viewBox="0 0 14 14" aria-hidden="true">
      <circle cx="7" cy="7" r="5.5" opacity="0.3" />
      <circle cx="7" cy="7" r="5.5" pathLength={100} stroke-dasharray={`${percent} 100`} />
    </svg>
  );
}
