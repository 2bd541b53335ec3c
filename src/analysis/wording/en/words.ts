export const functionWords = `a about above across after again against all along already also although always am among an and another any anything
are around as at be because been before being below between both but by can cannot could did do does doing down during each either else etc even ever
every few for from further had has have having he her here hers him his how however i if in into is it its itself just let many may me might more most
much must my near neither no nor not now of off on once one ones only onto or other others our out over own per please quite rather s same shall she
should since so some something still such than that the their them then there these they this those though through throughout thus to too toward
towards under unless until up upon us very via was we well were what when where whereas whether which while who whom whose why will with within without
would yes yet you your yours yourself`

export const generalWords = `ability able afternoon evening morning night tonight tomorrow yesterday week month year hour minute spend spent gain piece peak versus weekday weekend account cheapest fastest closest nearest slowest longest shortest newest oldest biggest largest smallest highest lowest lead behind ahead twice per scheduled schedule list size price worth stay trip pay paid owe buy bought sell sold live lives belongs own contact date local fixed mark marked flag flagged came kept held says score scored
 absolutely accept access according accordingly achieve across act action actual actually add addition additional
additionally address affect afraid ahead aim allow almost alternative amazing amount answer apologize apparently appear apply appreciate approach
appropriate approximately area arrive ask aspect assist assistance associate attempt attention available average aware away back bad base basic basically
become begin believe belong benefit best better big bit boast brief briefly bring busy call care carry case cause certain certainly chance change check choice
choose cite claim clear clearly close come comfortable comment common compare complain complaint complete completely concern conclude conclusion condition
confirm congratulations consider consist consistent consistently contain content context continue contrast convenient correct correctly cost count
couple course cover criticize current currently data date day decent definitely deliver depend describe description despite detail determine differ
difference different difficult directly disappoint discuss display diverse done due earlier early easily easy effect emphasize end enjoy enough ensure
entire entry especially essential establishment everything exact exactly example excellent exceptional exist expect experience explain express extra
fact factor fair fairly fall famous fantastic far favorite feature feedback feel figure final finally find fine finish first fit focus follow following
form fortunately found full fully furthermore general generally get give given glad go going gone good got great greatly half hand handle happen happy
hard hear help helpful hence high highlight highly hold hope ideal identify immediately impact important impress impressive improve include inconvenience
indeed indicate individual info information initial instance instead interest involve issue item keep key kind know known large last late later latest
lead least leave left less level like likely limit list little locate location long look lot love low lower luckily made main mainly maintain major make
matter mean meaning meanwhile meet mention method mixed moment moreover move multiple name namely nearly necessary need needed negative never
nevertheless new news next nice nonetheless none normal notable note nothing notice number numerous objective obtain occur offer okay old open operate
opinion option order otherwise outstanding overall overview part particular particularly passage past people perfect perhaps period person place plan
pleasant pleased plenty plus point poor popular positive possible potential praise prefer present pretty previous primarily primary prior probably problem
proceed process provide purpose put quality question quick quickly range rate rating reach read ready real really reason receive recent recently recommend
record refer regard regarding relate relatively relevant remain report represent request require respectively response rest result return reveal review
reviewer right roughly run said satisfy say second see seem seen send separate serve service set several share short show shown significant significantly
similar simple simply single sit situate situation slightly small solid somewhat soon sorry sound source special specific specifically specify stand start
state status stay step strong structured subject success successful successfully suggest suitable summary support sure system take taken tell term text
thank therefore thing think third time today together told took top total true try turn type typical ultimately understand unfortunately unique use useful
user usual usually value variety various vary view visit wait want way welcome went whole wide wish wonderful work worry worth write wrong`
