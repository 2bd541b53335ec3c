declare module 'jstat' {
  const jStat: {
    studentt: { cdf(t: number, degrees: number): number; inv(p: number, degrees: number): number }
    combinationln(n: number, k: number): number
  }
  export default jStat
}
