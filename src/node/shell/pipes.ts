import { execFile } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { TempFolder } from './temp-folder';

export interface Pipe {
  /** For the child. The caller closes it once the child has started. */
  writeEnd: number;
  reader: Socket;
}

/**
 * Real pipes for Linux. Node gives a child sockets, on which `> /dev/stderr` fails, and one for each stream,
 * which loses their order. A named pipe takes a process to make, so each is used again once it has closed.
 */
export class Pipes {
  private readonly idle: string[] = [];
  private readonly buffer = Buffer.allocUnsafeSlow(65_536);
  private count = 0;

  constructor(
    private readonly temp: TempFolder,
    private readonly mkfifo: string,
  ) {}

  /** Undefined if no named pipe can be made. Node's own streams are used then. */
  async open(onData: (bytes: Uint8Array) => void): Promise<Pipe | undefined> {
    let readEnd: number | undefined;
    try {
      const path = this.idle.pop() ?? (await this.make());
      readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      const writeEnd = openSync(path, constants.O_WRONLY);
      const callback = (length: number) => {
        onData(this.buffer.subarray(0, length));
        return true;
      };
      const options: SocketConstructorOpts = {
        fd: readEnd,
        writable: false,
        onread: { buffer: this.buffer, callback },
      };
      const reader = new Socket(options).once('end', () => this.idle.push(path));
      return { writeEnd, reader: reader.resume() };
    } catch {
      if (readEnd !== undefined) closeSync(readEnd);
      return undefined;
    }
  }

  private async make(): Promise<string> {
    const path = join(this.temp.subfolder('pipes'), String(this.count++));
    await promisify(execFile)(this.mkfifo, [path], { env: {} });
    return path;
  }
}
