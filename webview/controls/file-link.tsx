import { type ComponentChildren, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { showInvisibles } from '../../src/protocol/explain';
import { workspacePath } from '../../src/protocol/view';
import { openFile } from '../host';

export const RootContext = createContext('');
export const OtherRootsContext = createContext<string[] | undefined>(undefined);

export function useShownPath(): (path: string) => string {
  const root = useContext(RootContext);
  const others = useContext(OtherRootsContext);
  return (path) => showInvisibles(workspacePath(path, root, others));
}

export function FileLink({ path, line, children }: { path: string; line?: number; children?: ComponentChildren }) {
  const place = useShownPath()(path) + (line ? `:${line}` : '');
  const open = (event: Event) => {
    event.preventDefault();
    // VS Code's own handler, on the window, would also try to follow the link.
    event.stopPropagation();
    openFile(path, line);
  };
  return (
    <a href={`#${encodeURIComponent(path.toWellFormed())}`} title={`Open ${place}`} onClick={open}>
      {children ?? place}
    </a>
  );
}
