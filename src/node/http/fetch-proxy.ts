import type { Agent, AgentOptions } from 'node:http';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';

class Tunnel extends HttpsProxyAgent<string> {
  /** Where the host is an address, the library would check its certificate against "localhost". */
  override connect(...[request, options]: Parameters<HttpsProxyAgent<string>['connect']>) {
    const check = (_: string, certificate: PeerCertificate) => checkServerIdentity(options.host ?? '', certificate);
    return super.connect(request, options.secureEndpoint ? { ...options, checkServerIdentity: check } : options);
  }
}

export function proxyAgent(proxy: URL, secure: boolean, options: AgentOptions): Agent {
  return secure ? new Tunnel(proxy, options) : new HttpProxyAgent(proxy, options);
}
