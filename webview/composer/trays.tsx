import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Todo } from '../../src/protocol/display';
import type { JobStatus, QueuedPrompt, SessionState } from '../../src/protocol/events';
import { showInvisibles } from '../../src/protocol/explain';
import { Icon, IconButton } from '../controls/button';
import { Fold } from '../controls/fold';
import { InlineEditor } from '../controls/text-area';
import { post, tellAndLeave, useKept } from '../host';
import { TodoList } from '../transcript/todo-list';

const isSettled = ({ status }: Todo) => status === 'completed' || status === 'cancelled';

/** What is under way, above the message box. */
export function Trays({ state: { todos, jobs, queue } }: { state: SessionState }) {
  return (
    <div class="trays">
      {todos.some((todo) => !isSettled(todo)) && <Todos todos={todos} />}
      {jobs.length > 0 && <Jobs jobs={jobs} />}
      {queue.length > 0 && (
        <ul aria-label="Queued messages">
          {queue.map((prompt) => (
            <Queued key={prompt.id} prompt={prompt} />
          ))}
        </ul>
      )}
    </div>
  );
}

function Todos({ todos }: { todos: Todo[] }) {
  const done = todos.filter(isSettled).length;
  const current = todos.find(({ status }) => status === 'in_progress');
  const summary = (
    <>
      <Icon name="checklist" />
      <span class="clip">
        Todos {done}/{todos.length} <span class="subject">{current?.content}</span>
      </span>
    </>
  );
  return (
    <div>
      <Fold summary={summary}>
        <TodoList todos={todos} label="Todo list" />
      </Fold>
    </div>
  );
}

function Jobs({ jobs }: { jobs: JobStatus[] }) {
  return (
    <ul aria-label="Running jobs">
      {jobs.map(({ id, command }) => (
        <li key={id} class="line">
          <Icon name="server-process" />
          <span class="muted fixed">{id}</span>
          <span class="grow clip mono" title={showInvisibles(command)}>
            {showInvisibles(command)}
          </span>
          <IconButton icon="stop-circle" label={`Stop ${id}`} onClick={() => tellAndLeave({ type: 'stop-job', id })} />
        </li>
      ))}
    </ul>
  );
}

function Queued({ prompt: { id, text, command } }: { prompt: QueuedPrompt }) {
  const [edited, setEdited] = useKept<string | null>(`queued:${id}`, null);
  const unsaved = useRef<string | null>(null);
  unsaved.current = edited === text ? null : edited;
  // The model may take the message in mid-edit. The new words then move to the message box.
  useLayoutEffect(() => () => void (unsaved.current && post({ type: 'give-back', text: unsaved.current })), []);

  if (edited !== null) {
    const save = () => {
      tellAndLeave({ type: 'edit-queued', id, text: edited });
      setEdited(null);
    };
    return (
      <li>
        <InlineEditor
          label="Queued text"
          action="Save"
          text={edited}
          onInput={setEdited}
          onSubmit={save}
          onCancel={() => setEdited(null)}
        />
      </li>
    );
  }
  return (
    <li class="line">
      <Icon name="clock" />
      <span class="grow clip" title={text}>
        {command ? `/${command} ${text}` : text}
      </span>
      <IconButton icon="edit" label="Edit queued message" onClick={() => setEdited(text)} />
      <IconButton
        icon="close"
        label="Withdraw queued message"
        onClick={() => tellAndLeave({ type: 'withdraw-queued', id })}
      />
    </li>
  );
}
