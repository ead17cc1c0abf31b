// Preloaded into a Node server: it listens on a free loopback port, which it writes to PORT_FD.
import { writeSync } from "node:fs";
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (...args) {
  this.once("listening", () => writeSync(Number(process.env.PORT_FD), `${this.address().port}\n`));
  return listen.call(this, 0, "127.0.0.1", ...args.filter((arg) => typeof arg === "function"));
};
