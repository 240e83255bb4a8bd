import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TranscriptItem } from '../../src/protocol/transcript';
import { Icon } from '../controls/button';
import { Fold } from '../controls/fold';
import { counted } from '../format';
import { Markdown } from '../markdown/markdown';
import { CallCard } from './call-card';
import { FailedChecks } from './evidence';
import { TurnEnd } from './turn-end';
import { UserMessage } from './user-message';

const SHOWN_STEPS = 100;

/** `latest` marks the end of the last turn, from which one can go on. */
export function Row({ item, latest = false }: { item: TranscriptItem; latest?: boolean }) {
  return useMemo(() => <>{draw(item, latest)}</>, [item, latest]);
}

function draw(item: TranscriptItem, latest: boolean): ComponentChildren {
  switch (item.kind) {
    case 'user':
      return <UserMessage key={item.id} item={item} />;
    case 'text':
      return (
        <article class="answer" aria-label="Reins" aria-busy={!!item.streaming}>
          <Markdown text={item.text} streaming={item.streaming} />
        </article>
      );
    case 'reasoning':
      return <Aside icon="lightbulb" label="Reasoning" text={item.text} streaming={item.streaming} />;
    case 'compaction':
      return <Aside icon="fold" label="Compacted the conversation" text={item.summary} />;
    case 'call':
      return <CallCard call={item}>{item.steps && <Steps steps={item.steps} />}</CallCard>;
    case 'end':
      return <TurnEnd end={item} latest={latest} />;
    case 'failed-checks':
      return <FailedChecks checks={item.checks} />;
    case 'switch':
      return (
        <div class="mark divider">
          <Icon name="arrow-swap" />
          <span>
            Switched from <strong>{item.from}</strong> to <strong>{item.to}</strong>
          </span>
        </div>
      );
    case 'note':
      return (
        <div class="mark">
          <Icon name="info" />
          <span class="verbatim">{item.text}</span>
        </div>
      );
  }
}

function Aside({ icon, label, ...words }: { icon: string; label: string; text: string; streaming?: boolean }) {
  const summary = (
    <>
      <Icon name={icon} />
      <span class="clip">{label}</span>
    </>
  );
  return (
    <div class="step aside" aria-busy={!!words.streaming}>
      <Fold summary={summary}>
        <Markdown {...words} />
      </Fold>
    </div>
  );
}

/** A subagent's work. Its prompt is no message of the person's, so it cannot be edited or rewound to. */
function Steps({ steps }: { steps: TranscriptItem[] }) {
  const hidden = Math.max(0, steps.length - SHOWN_STEPS);
  return (
    <div class="steps">
      {hidden > 0 && <div class="mark">{counted(hidden, 'earlier step')} left out. An export has them all.</div>}
      {steps
        .slice(hidden)
        .map((step, index) =>
          step.kind === 'user' ? (
            <Aside key={hidden + index} icon="comment" label="Instructions" text={step.text} />
          ) : (
            <Row key={hidden + index} item={step} />
          ),
        )}
    </div>
  );
}
