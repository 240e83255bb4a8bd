import type { QueuedPrompt } from '../../src/protocol/commands';
import type { Todo } from '../../src/protocol/display';
import type { JobStatus, SessionState } from '../../src/protocol/events';
import { showInvisibles } from '../../src/protocol/explain';
import { describeTotals, type WorktreeState } from '../../src/protocol/worktrees';
import { Icon, IconButton } from '../controls/button';
import { Fold } from '../controls/fold';
import { JobLinks } from '../controls/job-links';
import { InlineEditor } from '../controls/text-area';
import { counted } from '../format';
import { keepUnsent, run, tell, tellAndLeave, useKept } from '../host';
import { TodoList } from '../transcript/todo-list';

const isSettled = ({ status }: Todo) => status === 'completed' || status === 'cancelled';

export function Trays({ state: { todos, jobs, queue, activity, goal, root, worktree } }: { state: SessionState }) {
  return (
    <div class="trays">
      {worktree && <Worktree worktree={worktree} root={root} isIdle={activity.kind === 'idle'} />}
      {todos.some((todo) => !isSettled(todo)) && <Todos todos={todos} />}
      {goal && <Goal goal={goal} />}
      {jobs.length > 0 && <Jobs jobs={jobs} />}
      {queue.length > 0 && (
        <ul aria-label="Queued messages">
          {queue.map((prompt, index) => (
            <Queued key={prompt.id} prompt={prompt} isPaused={index === 0 && activity.kind === 'idle'} />
          ))}
        </ul>
      )}
    </div>
  );
}

const ABSENT = { removed: 'The next message makes a new worktree', missing: 'The worktree was removed outside Reins' };

function Worktree({ worktree, root, isIdle }: { worktree: WorktreeState; root: string; isIdle: boolean }) {
  const { status, branch = 'worktree', totals } = worktree;
  const work = isIdle && totals?.files ? describeTotals(totals) : undefined;
  return (
    <div class="line">
      <Icon name="git-branch" />
      <span class="grow clip" title={showInvisibles(root)}>
        {status === 'ready' ? showInvisibles(branch) : ABSENT[status]}
      </span>
      {work && (
        <>
          <button
            type="button"
            class="link fixed"
            title="Show the changes"
            onClick={() => run('reins.showWorktreeChanges')}
          >
            {work}
          </button>
          <IconButton icon="git-merge" label="Apply to the project" onClick={() => run('reins.applyWorktree')} />
        </>
      )}
      {isIdle && status !== 'removed' && (
        <IconButton icon="trash" label="Discard the worktree" onClick={() => run('reins.discardWorktree')} />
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

function Goal({ goal }: { goal: string }) {
  const remove = () => tellAndLeave({ type: 'choose', choices: { goal: '' } });
  return (
    <div class="line">
      <Icon name="target" />
      <span class="muted fixed">Goal</span>
      <span class="grow clip mono" title={showInvisibles(goal)}>
        {showInvisibles(goal)}
      </span>
      <IconButton icon="close" label="Remove goal" onClick={remove} />
    </div>
  );
}

function Jobs({ jobs }: { jobs: JobStatus[] }) {
  return (
    <ul aria-label="Running jobs">
      {jobs.map(({ id, command, ...links }) => (
        <li key={id} class="line">
          <Icon name="server-process" />
          <span class="muted fixed">{id}</span>
          <span class="grow clip mono" title={showInvisibles(command)}>
            {showInvisibles(command)}
          </span>
          <JobLinks job={{ id, command, ...links }} />
          <IconButton icon="stop-circle" label={`Stop ${id}`} onClick={() => tellAndLeave({ type: 'stop-job', id })} />
        </li>
      ))}
    </ul>
  );
}

function Queued({ prompt, isPaused }: { prompt: QueuedPrompt; isPaused: boolean }) {
  const { id, text, command, held, attachments = [] } = prompt;
  const [edited, setEdited] = useKept<string | null>(`queued:${id}`, null);
  const edit = (words: string) => {
    setEdited(words);
    keepUnsent(id, words === text ? '' : words);
  };
  const endEdit = (saved?: string) => {
    keepUnsent(id, '');
    setEdited(null);
    tellAndLeave({ type: 'edit-queued', id, text: saved });
  };

  if (edited !== null) {
    return (
      <li>
        <InlineEditor
          label="Queued text"
          action="Save"
          text={edited}
          mayBeEmpty={attachments.length > 0 || !!command}
          onInput={edit}
          onSubmit={() => endEdit(edited)}
          onCancel={() => endEdit()}
        />
      </li>
    );
  }
  const startEdit = () => {
    tell({ type: 'hold-queued', id });
    edit(text);
  };
  // A message stays held where its editor was left open in another chat, or before a reload.
  const sendNow = () => {
    if (held) endEdit();
    if (isPaused) tellAndLeave({ type: 'retry' });
  };
  return (
    <li class="line">
      <Icon name={held || isPaused ? 'debug-pause' : 'clock'} />
      <span class="grow clip" title={text}>
        {command ? `/${command} ${text}` : text}{' '}
        {attachments.length > 0 && <span class="muted">({counted(attachments.length, 'attachment')})</span>}
      </span>
      {(held || isPaused) && <IconButton icon="send" label="Send queued message" onClick={sendNow} />}
      <IconButton icon="edit" label="Edit queued message" onClick={startEdit} />
      <IconButton
        icon="close"
        label="Withdraw queued message"
        onClick={() => tellAndLeave({ type: 'withdraw-queued', id })}
      />
    </li>
  );
}
