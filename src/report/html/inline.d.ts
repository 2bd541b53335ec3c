/** A browser script or a style sheet as text. See build.js. */
declare module '*?inline' {
  const source: string
  export default source
}
