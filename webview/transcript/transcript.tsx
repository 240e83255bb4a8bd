import { useEffect, useLayoutEffect } from 'preact/hooks';
import { type ChatSnapshot, PAGE_SIZE } from '../../src/protocol/view';
import { IconButton } from '../controls/button';
import { scrollable } from '../controls/output';
import { post } from '../host';
import { Progress } from './progress';
import { Row } from './row';
import { useFollow } from './use-follow';

export function Transcript({ session, onTrim }: { session: ChatSnapshot; onTrim(): void }) {
  const { items, offset, state, requests } = session;
  const showEarlier = () => offset > 0 && post({ type: 'earlier', before: offset });
  const { scroller, content, following, follow, onScroll } = useFollow(offset, showEarlier);
  const idle = state.activity.kind === 'idle';
  const lastSaid = items.findLastIndex((item) => item.kind !== 'note');

  useEffect(() => {
    if (following && items.length > 3 * PAGE_SIZE) onTrim();
  }, [following, items.length]);
  useLayoutEffect(() => {
    window.addEventListener('reins-sent', follow);
    return () => window.removeEventListener('reins-sent', follow);
  }, []);

  return (
    <div class="transcript">
      <div
        ref={scroller}
        class="scroller"
        {...scrollable('Conversation')}
        role="log"
        aria-live={following ? 'polite' : 'off'}
        onScroll={onScroll}
      >
        <div ref={content} class="rows">
          {offset > 0 && (
            <button type="button" class="link earlier" onClick={showEarlier}>
              Show earlier messages
            </button>
          )}
          {items.map((item, index) => (
            <Row key={offset + index} item={item} latest={idle && index === lastSaid} />
          ))}
          {state.activity.kind !== 'idle' && (
            <Progress activity={state.activity} waiting={requests.length > 0} lastItem={items.at(-1)} />
          )}
        </div>
      </div>
      {!following && (
        <div class="to-end">
          <IconButton icon="arrow-down" label="Scroll to the end" onClick={follow} />
        </div>
      )}
    </div>
  );
}
