import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { userInfo } from 'node:os';
import { resolve } from 'node:path';
import { requireProgram } from '../programs';
import { makeScratch, type Scratch } from '../scratch';

async function listening(server: ReturnType<typeof createServer>): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** As root, sshd insists on the folder and the user that its package would have made. */
function prepareForRoot(program: string, scratch: Scratch): Record<string, string> {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) return {};
  const wrapper = resolve(program, '../../lib/libnss_wrapper.so');
  const isFetched = existsSync(wrapper);
  mkdirSync(isFetched ? '/var/empty' : '/run/sshd', { recursive: true });
  if (!isFetched) return {};
  // conda-forge's package adds no user, so sshd is shown a list of users of its own.
  scratch.write({
    passwd: `${userInfo().username}:x:0:0::${scratch.home}:/bin/bash\nsshd:x:65534:65534::/var/empty:/bin/false\n`,
    group: 'root:x:0:\nnogroup:x:65534:\n',
  });
  return { LD_PRELOAD: wrapper, NSS_WRAPPER_PASSWD: scratch.path('passwd'), NSS_WRAPPER_GROUP: scratch.path('group') };
}

/**
 * A real sshd on loopback with keys of its own, known to ssh as "testbox". It is reached through a relay, so that a
 * test can cut the line. The remote home is a scratch folder, and ON_TESTBOX is set there.
 */
export async function startSshd() {
  const program = realpathSync(requireProgram('sshd', 'openssh'));
  const scratch = makeScratch();
  for (const key of ['host-key', 'user-key']) {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', scratch.path(key)]);
  }
  const probe = createServer();
  const port = await listening(probe);
  await once(probe.close(), 'close');

  const sockets = new Set<Socket>();
  const relay = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => {}));
    client.pipe(upstream).pipe(client);
  });
  scratch.write({
    sshd_config: `ListenAddress 127.0.0.1:${port}
      HostKey ${scratch.path('host-key')}
      AuthorizedKeysFile ${scratch.path('user-key.pub')}
      PasswordAuthentication no
      KbdInteractiveAuthentication no
      PermitUserRC no
      StrictModes no
      PidFile none
      SetEnv HOME=${scratch.home} ON_TESTBOX=yes\n`,
    known_hosts: `testbox ${readFileSync(scratch.path('host-key.pub'))}`,
    ssh_config: `Host testbox
      HostName 127.0.0.1
      Port ${await listening(relay)}
      User ${userInfo().username}
      HostKeyAlias testbox
      IdentityFile ${scratch.path('user-key')}
      IdentitiesOnly yes
      IdentityAgent none
      UserKnownHostsFile ${scratch.path('known_hosts')}\n`,
  });
  const env = { ...process.env, ...prepareForRoot(program, scratch) };
  const sshd = spawn(program, ['-D', '-e', '-f', scratch.path('sshd_config')], { env });
  await new Promise<void>((resolve, reject) => {
    let log = '';
    sshd.stderr.on('data', (chunk) => {
      log += chunk;
      if (log.includes('Server listening')) resolve();
    });
    sshd.on('error', reject).on('exit', () => reject(new Error(`sshd did not start: ${log}`)));
  });

  const cutLine = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    /** The start of an ssh command that knows the host. */
    ssh: `ssh -F ${scratch.path('ssh_config')}`,
    home: scratch.home,
    cutLine,
    close() {
      cutLine();
      relay.close();
      sshd.kill();
      scratch.remove();
    },
  };
}
