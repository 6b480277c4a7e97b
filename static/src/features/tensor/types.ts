// As package tensorview describes them.

export interface Cell {
  label: string;
  value: string;
  tint: number;
  group: number;
  detail: string;
}

export interface Figure {
  name: string;
  caption: string;
  corner: string;
  columns: string[];
  rows: { head: string; cells: Cell[] }[];
  legend: string[];
  page: number;
  pages: number;
}

export interface Mbarrier {
  name: string;
  phase: number;
  expected: number;
  pending: number;
  bytes: number;
  use: string;
}

export interface View {
  title: string;
  figures: string[];
  figure?: Figure;
  mbarriers: Mbarrier[];
  stops: { kind: string; lines: number[] }[];
}
