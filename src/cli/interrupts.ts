import { EXIT_BY_SIGNAL } from './exit-codes';

/** The first signal stops the run cleanly. A second one ends the process at once. */
export function watchInterrupts(stop: () => void): { signal: AbortSignal; exitCode?: number } {
  const controller = new AbortController();
  const watch: ReturnType<typeof watchInterrupts> = { signal: controller.signal };
  let firstCame = 0;
  for (const [name, exitCode] of Object.entries(EXIT_BY_SIGNAL)) {
    process.on(name, () => {
      // npm and other wrappers pass on a Ctrl+C that the terminal has already delivered.
      if (watch.exitCode && Date.now() - firstCame > 500) process.exit(watch.exitCode);
      firstCame ||= Date.now();
      watch.exitCode ??= exitCode;
      controller.abort();
      stop();
    });
  }
  return watch;
}
