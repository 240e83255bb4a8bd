import type { Todo } from '../../src/protocol/display';
import { Icon } from '../controls/button';

const STATUSES: Record<Todo['status'], { icon: string; label: string }> = {
  pending: { icon: 'circle-large', label: 'To do' },
  in_progress: { icon: 'record', label: 'In progress' },
  completed: { icon: 'pass', label: 'Done' },
  cancelled: { icon: 'circle-slash', label: 'Cancelled' },
};

export function TodoList({ todos, label }: { todos: Todo[]; label: string }) {
  return (
    <ul class="todos" aria-label={label}>
      {todos.map(({ content, status }, index) => (
        <li key={index} class={`mark ${status}`}>
          <Icon name={STATUSES[status].icon} />
          <span class="unseen">{STATUSES[status].label}: </span>
          <span>{content}</span>
        </li>
      ))}
    </ul>
  );
}
