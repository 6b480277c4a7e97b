// What the bundler supplies.

declare module "*.css";
declare module "go-runtime";
declare module "*.ptx" {
  const text: string;
  export default text;
}
