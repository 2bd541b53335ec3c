export const functionWords = `a about above across after again against all along already also although always am among an and another any anything
are around as at be because been before being below between both but by can cannot could did do does doing down during each either else etc even ever
every few for from further had has have having he her here hers him his how however i if in into is it its itself just let many may me might more most
much must my near neither no nor not now of off on once one ones only onto or other others our out over own per please quite rather s same shall she
should since so some something still such than that the their them then there these they this those though through throughout thus to too toward
towards under unless until up upon us very via was we well were what when where whereas whether which while who whom whose why will with within without
would yes yet you your yours yourself`
