import { createContext } from 'preact';
import type { JobStatus } from '../../src/protocol/events';
import { tell } from '../host';
import { IconButton } from './button';

/** The jobs that are running now. */
export const JobsContext = createContext<JobStatus[]>([]);

export function JobLinks({ job: { id, url, hasTerminal } }: { job: JobStatus }) {
  return (
    <>
      {url && (
        <a class="fixed" href={url} title={url}>
          {new URL(url).host}
        </a>
      )}
      {hasTerminal && (
        <IconButton
          icon="terminal"
          label={`Show the terminal of ${id}`}
          onClick={() => tell({ type: 'show-job', id })}
        />
      )}
    </>
  );
}
