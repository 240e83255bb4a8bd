import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { commandLine } from '../support/cli';
import { writeTree } from '../support/scratch';
import { AWS_SECRETS, startBedrock, startVertex } from '../support/servers/clouds';

const files = { 'a.txt': 'the words in the file' };

describe('Amazon Bedrock', () => {
  const CONFIG = `[profile work]
region = eu-west-1
[profile sso]
sso_session = firm
sso_account_id = 111122223333
sso_role_name = Developer
region = us-west-2
[sso-session firm]
sso_start_url = https://firm.example.com/start
sso_region = us-east-1
`;
  const ssoToken = (hours: number) => ({
    [`.aws/sso/cache/${createHash('sha1').update('firm').digest('hex')}.json`]: {
      accessToken: 'sso-token',
      expiresAt: new Date(Date.now() + hours * 3_600_000).toISOString(),
    },
  });

  async function atBedrock(env: Record<string, string>, home = ssoToken(8)) {
    const bedrock = await startBedrock();
    const endpoints = { AWS_ENDPOINT_URL: bedrock.url, AWS_ENDPOINT_URL_BEDROCK_RUNTIME: bedrock.url };
    const cli = await commandLine({ files, env: { ...endpoints, ...env } });
    const credentials = `[work]\naws_access_key_id = AKIAFROMPROFILE\naws_secret_access_key = ${AWS_SECRETS.AKIAFROMPROFILE}\n`;
    writeTree(cli.home, { '.aws/config': CONFIG, '.aws/credentials': credentials, ...home });
    return { ...bedrock, run: () => cli.run([], ['-m', 'amazon-bedrock/anthropic.claude-sonnet-4-5-20250929-v1:0']) };
  }
  const variables = {
    AWS_ACCESS_KEY_ID: 'AKIAFROMVARIABLES',
    AWS_SECRET_ACCESS_KEY: AWS_SECRETS.AKIAFROMVARIABLES ?? '',
  };

  test.each<[string, string, Record<string, string>, string?]>([
    ['AKIAFROMVARIABLES in us-east-1', 'us', variables],
    ['AKIAFROMPROFILE in eu-west-1', 'eu', { AWS_PROFILE: 'work' }],
    ['ASIAFROMSSO in us-west-2', 'us', { AWS_PROFILE: 'sso' }, 'token-of-the-session'],
    ['an API key', 'eu', { AWS_BEARER_TOKEN_BEDROCK: 'bedrock-api-key', AWS_REGION: 'eu-central-1' }],
  ])('does a task as %s', async (signer, area, env, token) => {
    const { run, seen } = await atBedrock(env);
    expect(await run()).toMatchObject({ exit: 0, stdout: 'I have read it.\n' });
    const url = `/model/${area}.anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse-stream`;
    expect(seen).toMatchObject(Array(2).fill({ url, signer, token }));
    for (const part of ['the words in the file', '"signature":"signed-thought"', '"cachePoint"'])
      expect(seen[1]?.body).toContain(part);
  });

  test('an expired or missing login names the command that renews it', async () => {
    const expired = await (await atBedrock({ AWS_PROFILE: 'sso' }, ssoToken(-1))).run();
    expect(expired.stderr).toContain('Run "aws sso login --profile sso".');
    expect(expired.exit).not.toBe(0);
    expect((await (await atBedrock({})).run()).stderr).toContain('"aws configure"');
  });

  test('credentials that the service refuses are not retried', async () => {
    const { run, state } = await atBedrock(variables);
    state.hasExpired = true;
    const { stderr } = await run();
    expect(stderr).toMatch(/ExpiredTokenException.*Set new AWS_ACCESS_KEY_ID/);
    expect(stderr).not.toMatch(/tried|retry/i);
  });
});

test.each([
  [
    'google-vertex/gemini-3-pro-preview',
    'google/models/gemini-3-pro-preview:streamGenerateContent?alt=sse',
    'signed-thought',
  ],
  [
    'google-vertex/claude-sonnet-4-5@20250929',
    'anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict',
    'vertex-2023-10-16',
  ],
  ['google-vertex-anthropic/claude-opus-4-5', 'anthropic/models/claude-opus-4-5:streamRawPredict', 'signed-thought'],
])('%s does a task with application default credentials', async (model, path, sent) => {
  const { url, seen } = await startVertex();
  const provider = { [model.split('/')[0] ?? '']: { options: { baseURL: url, location: 'us-east5' } } };
  const env = { GOOGLE_CLOUD_PROJECT: 'acme', GCE_METADATA_HOST: url };
  const cli = await commandLine({ files, env, userConfig: { model, provider } });
  // Of the kinds of login, this one names the address that gives out its tokens.
  const login = {
    type: 'external_account_authorized_user',
    client_id: 'a',
    client_secret: 'b',
    refresh_token: 'fresh',
  };
  writeTree(cli.home, {
    '.config/gcloud/application_default_credentials.json': { ...login, token_url: `${url}/token` },
  });
  expect(await cli.run([])).toMatchObject({ exit: 0, stdout: 'I have read it.\n' });
  expect(seen).toMatchObject(Array(2).fill({ url: `/v1/projects/acme/locations/us-east5/publishers/${path}` }));
  expect(seen[1]?.body).toContain(sent);
});
