import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Activity } from '../../src/protocol/events';
import type { TranscriptItem } from '../../src/protocol/transcript';
import { Icon } from '../controls/button';

/** A shorter wait is not worth naming, and the words would flicker. */
const NAMED_AFTER_SECONDS = 3;

interface ProgressProps {
  activity: Exclude<Activity, { kind: 'idle' }>;
  waiting: boolean;
  lastItem?: TranscriptItem;
}

export function Progress({ activity, waiting, lastItem }: ProgressProps) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 500);
    return () => clearInterval(timer);
  }, []);
  const lastWordsAt = useMemo(() => (lastItem && 'streaming' in lastItem ? Date.now() : 0), [lastItem]);
  if (activity.kind === 'retrying') return <Countdown {...activity} />;

  const seconds = Math.floor((Date.now() - Math.max(activity.since, lastWordsAt)) / 1000);
  const isLong = !waiting && seconds >= NAMED_AFTER_SECONDS;
  const working =
    isLong && activity.kind === 'working' && activity.waitsFor ? `Waiting for ${activity.waitsFor}…` : 'Working…';
  const doing = activity.kind === 'compacting' ? 'Compacting the conversation…' : working;
  return (
    <div class="mark progress">
      <Icon name={waiting ? 'bell' : 'loading'} spin={!waiting} />
      <span>
        {waiting ? 'Waiting for you' : doing} {isLong && <span role="timer">{duration(seconds)}</span>}
      </span>
    </div>
  );
}

function Countdown({ at, attempt, attempts, reason }: Extract<Activity, { kind: 'retrying' }>) {
  const seconds = Math.ceil((at - Date.now()) / 1000);
  const underWay = -seconds >= NAMED_AFTER_SECONDS ? `for ${duration(-seconds)}` : 'now';
  return (
    <div class="mark progress warning">
      <Icon name="warning" />
      <span>
        {reason}
        <br />
        <span role="timer">
          Retrying {seconds > 0 ? `in ${seconds} s` : underWay} (attempt {attempt} of {attempts})
        </span>
      </span>
    </div>
  );
}

const duration = (seconds: number) =>
  seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
