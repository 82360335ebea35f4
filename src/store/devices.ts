import type { Device, DeviceAccess } from "../protocol/devices.ts";
import { randomId } from "../util/ids.ts";
import type { Database } from "./database.ts";

const SELECT = "SELECT id, name, grant, session, paired_at FROM devices";

/** Stores the paired devices. Only the hash of a device's token is stored. */
export class DeviceTable {
  constructor(private readonly db: Database, private readonly now: () => number) {}

  add(name: string, { grant, session }: DeviceAccess, tokenHash: string): Device {
    const device = { id: randomId(6), name, grant, session, paired_at: this.now() };
    this.db.run(
      "INSERT INTO devices (id, name, grant, session, paired_at, token_hash) VALUES (?, ?, ?, ?, ?, ?)",
      ...[device.id, name, grant, session, device.paired_at, tokenHash],
    );
    return device;
  }

  withHash(tokenHash: string): Device | undefined {
    return this.db.get<Device>(`${SELECT} WHERE token_hash = ?`, tokenHash);
  }

  get(id: string): Device | undefined {
    return this.db.get<Device>(`${SELECT} WHERE id = ?`, id);
  }

  list(): Device[] {
    return this.db.all<Device>(`${SELECT} ORDER BY rowid`);
  }

  setSession(id: string, session: string): void {
    this.db.run("UPDATE devices SET session = ? WHERE id = ?", session, id);
  }

  setTokenHash(id: string, tokenHash: string): void {
    this.db.run("UPDATE devices SET token_hash = ? WHERE id = ?", tokenHash, id);
  }

  revoke(id: string): void {
    this.db.run("DELETE FROM devices WHERE id = ?", id);
  }
}
