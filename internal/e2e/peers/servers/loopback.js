// Preloaded into server-everything, which has no setting for its address and
// would otherwise offer its environment to the whole network.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, Number(port), "127.0.0.1", ...rest);
};
