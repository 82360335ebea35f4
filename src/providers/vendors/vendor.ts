import type { VendorName } from "../reference.ts";

export interface Vendor {
  readonly name: VendorName;
}
