import { expect, test } from 'vitest';
import { Layout } from '../../../../src/node/sandbox/layout';
import { seatbeltArguments } from '../../../../src/node/sandbox/seatbelt';

const shell = { file: '/bin/bash', args: ['-c', 'make'], env: {} };
const root = '/Users/me/a") (allow default';
const layout = new Layout([
  { path: `${root}/pkg/.env`, isFolder: false, access: 'none' },
  { path: `${root}/.git`, isFolder: true, access: 'read' },
  { path: root, isFolder: true, access: 'write' },
]);

test('a profile denies by default, lets inner zones win and holds no path', () => {
  const [, profile = '', ...rest] = seatbeltArguments(shell, layout);
  expect(profile).toMatch(/^\(version 1\)\n\(deny default\)/);
  expect(profile.split('\n').slice(-5)).toEqual([
    '(allow file-read* file-write* (subpath (param "P0")))',
    '(allow file-read* (subpath (param "P1"))) (deny file-write* (subpath (param "P1")))',
    '(deny file-read* file-write* (subpath (param "P2"))) (allow file-read-metadata (subpath (param "P2")))',
    '(deny file-write-unlink (literal (param "P3")))',
    '(deny file-write-unlink (literal (param "P4")))',
  ]);
  const paths = [root, `${root}/.git`, `${root}/pkg/.env`, root, `${root}/pkg`];
  expect(rest).toEqual([...paths.flatMap((path, i) => ['-D', `P${i}=${path}`]), '/bin/bash', '-c', 'make']);
});

test("a command may listen, and reaches the proxy and localhost but not the user's ports", () => {
  expect(seatbeltArguments(shell, layout)[1]).not.toContain('network');
  const rules = (closedPorts?: number[]) =>
    seatbeltArguments(shell, layout, { proxyPort: 4321, closedPorts })[1]?.match(/.*network.*/g);
  const listen = '(allow network-bind network-inbound (local ip "localhost:*"))';
  const proxy = '(allow network-outbound (remote ip "localhost:4321"))';
  expect(rules()).toEqual([listen, proxy]);
  expect(rules([5432])).toEqual([
    listen,
    '(allow network-outbound (remote ip "localhost:*"))',
    '(deny network-outbound (remote ip "localhost:5432"))',
    proxy,
  ]);
});
