import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Activity } from '../../src/protocol/events';
import { PAGE_SIZE, type Snapshot } from '../../src/protocol/view';
import { Icon, IconButton } from '../controls/button';
import { scrollable } from '../controls/output';
import { post } from '../host';
import { Row } from './row';
import { useFollow } from './use-follow';

export function Transcript({ session, onTrim }: { session: Snapshot; onTrim(): void }) {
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
          {!idle && <Progress activity={state.activity} waiting={requests.length > 0} />}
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

function Progress({ activity, waiting }: { activity: Activity; waiting: boolean }) {
  if (activity.kind === 'retrying') return <Countdown {...activity} />;
  const doing = activity.kind === 'compacting' ? 'Compacting the conversation…' : 'Working…';
  return (
    <div class="mark progress">
      <Icon name={waiting ? 'bell' : 'loading'} spin={!waiting} />
      {waiting ? 'Waiting for you' : doing}
    </div>
  );
}

function Countdown({ at, attempt, attempts, reason }: Extract<Activity, { kind: 'retrying' }>) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.ceil((at - Date.now()) / 1000);
  return (
    <div class="mark progress warning">
      <Icon name="warning" />
      <span>
        {reason}
        <br />
        <span role="timer">
          Retrying {seconds > 0 ? `in ${seconds} s` : 'now'} (attempt {attempt} of {attempts})
        </span>
      </span>
    </div>
  );
}
