/** A browser script or a style sheet as text. See rolldown.config.ts. */
declare module '*?inline' {
  const source: string
  export default source
}
