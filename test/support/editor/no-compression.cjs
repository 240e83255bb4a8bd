// Loaded into code-server, which has no flag for this. Compressing each message is wasted work on loopback.
const { Server } = require('node:http');

Server.prototype.emit = new Proxy(Server.prototype.emit, {
  apply(emit, server, args) {
    if (args[0] === 'upgrade') delete args[1].headers['sec-websocket-extensions'];
    return Reflect.apply(emit, server, args);
  },
});
