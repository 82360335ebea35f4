import type { AgentContext, ClientCapabilities } from "@agentclientprotocol/sdk";

/** The other end of the connection. */
export interface Editor {
  client: AgentContext;
  abilities: ClientCapabilities;
}
