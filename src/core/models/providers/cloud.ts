import type { JsonObject } from '../../../protocol/entries';
import { ReinsError } from '../../base/errors';
import { textOf } from '../../base/json';
import type { Environment } from '../../base/workspace';
import type { Endpoint } from './endpoint';
import { BEDROCK, VERTEX, VERTEX_CLAUDE } from './known';
import type { CloudLogins } from './logins';

const PROJECT_VARIABLES = ['GOOGLE_VERTEX_PROJECT', 'GOOGLE_CLOUD_PROJECT', 'GCP_PROJECT', 'GCLOUD_PROJECT'];
const LOCATION_VARIABLES = ['GOOGLE_VERTEX_LOCATION', 'GOOGLE_CLOUD_LOCATION', 'VERTEX_LOCATION'];

export const isCloud = (npm: string) => [BEDROCK, VERTEX, VERTEX_CLAUDE].includes(npm);

const firstOf = (options: JsonObject, option: string, env: Environment, variables: string[]) =>
  [textOf(options[option]), ...variables.map((name) => env[name])].map((text) => text?.trim()).find(Boolean);

/** A region becomes part of the host that gets the login, so it must not be able to name another. */
function checkedRegion(region: string, { label }: Endpoint): string {
  if (/^[a-z\d-]+$/.test(region)) return region;
  throw new ReinsError('config', `"${region}" is not a region of ${label}. A region has letters, digits and dashes.`);
}

/** Adds the URL and the login to the endpoint of a cloud. Any other comes back as it is. */
export async function withCloudAccount(endpoint: Endpoint, env: Environment, logins: CloudLogins): Promise<Endpoint> {
  if (endpoint.npm === BEDROCK) return atAws(endpoint, env, logins);
  return isCloud(endpoint.npm) ? atGoogle(endpoint, env, logins) : endpoint;
}

async function atAws(endpoint: Endpoint, env: Environment, logins: CloudLogins): Promise<Endpoint> {
  const { options } = endpoint;
  const profile = firstOf(options, 'profile', env, ['AWS_PROFILE']);
  const named = firstOf(options, 'region', env, ['AWS_REGION', 'AWS_DEFAULT_REGION']);
  const region = checkedRegion(named ?? (await logins.awsRegion(profile)) ?? 'us-east-1', endpoint);
  const baseURL =
    endpoint.baseURL ||
    firstOf(options, 'endpoint', env, ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME']) ||
    `https://bedrock-runtime.${region}.amazonaws.com`;
  return { ...endpoint, baseURL, account: { cloud: 'aws', region, login: logins.aws(region, profile) } };
}

function atGoogle(endpoint: Endpoint, env: Environment, logins: CloudLogins): Endpoint {
  const { options, provider, label } = endpoint;
  const project = firstOf(options, 'project', env, [...PROJECT_VARIABLES, 'ANTHROPIC_VERTEX_PROJECT_ID']);
  if (!project) {
    const advice = `Set GOOGLE_CLOUD_PROJECT, or provider.${provider}.options.project in reins.json.`;
    throw new ReinsError('config', `${label} needs a project. ${advice}`);
  }
  const named = firstOf(options, 'location', env, [...LOCATION_VARIABLES, 'CLOUD_ML_REGION']);
  const location = checkedRegion(named ?? 'global', endpoint);
  const root = endpoint.baseURL || `https://${vertexHost(location)}`;
  const path = `/v1/projects/${encodeURIComponent(project)}/locations/${location}`;
  // The AI SDK's own setting goes as far as the publisher, which here depends on the model.
  const baseURL = root.includes('/projects/') ? root.replace(/\/publishers\/.*/, '') : root.replace(/\/v1$/, '') + path;
  return { ...endpoint, baseURL, account: { cloud: 'google', login: logins.google(project) } };
}

function vertexHost(location: string): string {
  if (location === 'global') return 'aiplatform.googleapis.com';
  const isMultiRegion = location === 'us' || location === 'eu';
  return isMultiRegion ? `aiplatform.${location}.rep.googleapis.com` : `${location}-aiplatform.googleapis.com`;
}
