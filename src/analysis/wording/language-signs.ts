/** What gives a language away among those that share its script. */
export interface LanguageSigns {
  /** Its commonest words, in lower case. One that several languages list counts for less. */
  words?: string
  /** Letters that few other languages have. */
  letters?: string
}

export interface ScriptSigns {
  /** The script's letters, as the inside of a character class. */
  range: string
  /** For a script without spaces, about how many characters make a word. */
  wordLength?: number
  /** The language when nothing points to another. */
  usual: string
  languages?: Record<string, LanguageSigns>
}

/** Common English words that no other listed language has. */
export const ONLY_ENGLISH =
  'the and you your with this that have from which where what would should its their there been always never'

export const LATIN_LANGUAGES: Record<string, LanguageSigns> = {
  en: {
    words:
      "the a an and or but of to in on at by for from with about as is are was were be been am has have had do does did will would can could should cannot not no it its this that these those there here i you your we our they their he she his her my me what which who when where how why if all any some now please thanks thank sorry yes hello found done sent today yesterday tomorrow only just into out up than then i'm i've i'll it's that's don't didn't can't couldn't isn't wasn't won't you're we've",
  },
  es: {
    words:
      'el la los las un una y o pero de del a al en con por para sin sobre es son está están estoy fue ha han he hay sido no sí que qué se su sus tu mi me te le lo yo usted este esta eso como cómo cuando dónde más muy ya todo puedo puede pude tiene gracias hola siento hoy mañana ahora aquí',
    letters: 'ñ¿¡',
  },
  de: {
    words:
      'der die das den dem des ein eine einen einem einer und oder aber von vom zu zum zur in im an am auf aus bei mit nach für über um ist sind war wurde wurden wird werden hat haben habe kann konnte können nicht kein keine ich du sie wir es er ihr ihre ihnen mein meine dein sich dass wie was wo wenn auch noch nur so bitte danke leider ja nein heute morgen jetzt hier',
    letters: 'ßäöü',
  },
  fr: {
    words:
      "le la les un une des du de et ou mais à au aux en dans sur avec pour par sans est sont était été a ai as avez ont sera ne pas que qui quoi ce cette ces se son sa ses je tu il elle on nous vous votre vos mon ma me plus très où merci bonjour désolé oui non voici demain peux pu j'ai c'est n'ai n'a n'est d'un d'une qu'il s'il aujourd'hui",
    letters: 'œêèçùîû',
  },
  pt: {
    words:
      'o a os as um uma e ou mas de do da dos das em no na nos nas ao à com por para pelo pela sem é são está estão foi tem há não sim que se seu sua meu minha me eu você ele ela isso este esta como quando onde mais muito já posso pode obrigado olá desculpe hoje amanhã agora aqui',
    letters: 'ãõçê',
  },
  it: {
    words:
      "il lo la i gli le un una e o ma di del della dei delle a al alla da dal in nel nella su sul con per è sono era stato stata ha ho hai hanno non sì che si suo sua tuo tua mio mi ti ci io lei questo questa come quando dove più molto già anche posso può grazie ciao dispiace oggi domani ecco c'è",
    letters: 'ìòèù',
  },
  nl: {
    words:
      'de het een en of maar van te in op aan bij met naar voor over om uit is zijn was werd wordt worden heeft hebben heb had kan kon niet geen ik je jij u uw we wij ze hij mijn dat dit die deze er wat hoe waar als ook nog al bedankt helaas ja nee vandaag morgen nu hier',
  },
  pl: {
    words:
      'i a w z na do od po za o to jest są był nie tak się że czy jak co ale dla przez ten twoje twój został zostało może mogę dziękuję proszę przepraszam jutro',
    letters: 'łąęśźżćń',
  },
  cs: {
    words:
      'a i v s z na do od po za o to je jsou jsem byl byla bylo ne ano se si že jak co ale pro by váš vaše není děkuji prosím bohužel',
    letters: 'řěůčšž',
  },
  hr: {
    words: 'i a u s na do od za o to je su sam nije ne da se što kako ali ili će bio vaš vaša hvala molim',
    letters: 'đćčšž',
  },
  ro: {
    words: 'și în de la cu pe din un o a al este sunt are am fost nu da că se ce care pentru mai mulțumesc',
    letters: 'șțăî',
  },
  hu: { words: 'a az egy és vagy de nem igen van volt hogy ez meg már csak ön köszönöm', letters: 'őű' },
  tr: {
    words:
      've veya bir bu şu için ile de da ne var yok değil evet hayır çok daha ben siz ama lütfen bugün merhaba',
    letters: 'ığşçöü',
  },
  sv: {
    words:
      'och eller men att det den en ett i på av till för med om är var har kan kunde inte jag du vi din ditt som vad hur tack tyvärr',
    letters: 'åäö',
  },
  da: {
    words:
      'og eller men at det den en et i på af til for med om er var har kan blev blevet ikke jeg du vi din dit som hvad mig dig tak desværre',
    letters: 'åæø',
  },
  no: {
    words:
      'og eller men at å det den en et i på av til for med om er var har kan ble blitt ikke jeg du vi din ditt som hva meg deg takk dessverre',
    letters: 'åæø',
  },
  fi: {
    words:
      'ja tai mutta on ovat oli olen ole ei en että se ne tämä hän minä sinä me kun jos kuin myös mitä voi voit nyt kiitos valitettavasti tänään huomenna',
    letters: 'äö',
  },
  id: {
    words:
      'yang dan atau di ke dari untuk dengan pada ini itu adalah ada tidak bisa dapat akan sudah telah sedang saya anda kami apa terima kasih maaf',
  },
  vi: {
    words: 'và là của có không được cho với trong này một các những tôi bạn đã đang sẽ xin',
    letters: 'đơưăạảấầậắặếềểệịọốồộớờởợụủứừửữự',
  },
  sw: {
    words:
      'na ya wa za la cha kwa katika ni si hii hiyo huu kuwa kama lakini au sana yako lako wako yangu mimi wewe leo kesho asante samahani tafadhali habari',
  },
  tl: { words: 'ang ng mga sa na ay at ko mo ako ito iyong hindi po para salamat' },
}

/** Parts of names, as in "van Gogh", which say nothing of the language around them. */
export const NAME_PARTICLES: string[] = ['de', 'del', 'da', 'di', 'du', 'van', 'von']

export const OTHER_SCRIPTS: ScriptSigns[] = [
  {
    range: '\u3040-\u30ff\u3400-\u9fff',
    wordLength: 2,
    usual: 'zh',
    // Particles and endings, which every Japanese sentence has and a Japanese name in Chinese text has not.
    languages: { ja: { letters: 'はがをにでともすまたしてかいなるれんだっう' } },
  },
  { range: '\uac00-\ud7a3', usual: 'ko' },
  {
    range: '\u0400-\u04ff',
    usual: 'ru',
    languages: {
      ru: { letters: 'ыэё', words: 'и в не на что это я вы он как из от уже был' },
      uk: { letters: 'іїєґ', words: 'в не на що це я ви як та від вже було' },
      bg: { words: 'и в не на от е са ще се това че беше' },
      sr: { letters: 'ђјљњћџ' },
    },
  },
  {
    range: '\u0620-\u065f\u066e-\u06d3',
    usual: 'ar',
    languages: {
      ar: { letters: 'ةيكى' },
      fa: { letters: 'پچژگکی', words: 'است را از به که این شما شد' },
      ur: { letters: 'پچگکیٹڈڑںھہے', words: 'ہے ہیں کے کی کا میں اور سے کو آپ' },
    },
  },
  {
    range: '\u0900-\u0963',
    usual: 'hi',
    languages: {
      hi: { words: 'है हैं और का की के में से को नहीं यह आप था लिए' },
      mr: { letters: 'ळ', words: 'आहे आहेत आणि नाही हे मी तुम्ही या व आम्ही होते' },
      ne: { words: 'छ छन् र हो छैन पनि यो लागि तपाईं गर्न थियो हुन्छ' },
    },
  },
  { range: '\u0370-\u03ff', usual: 'el' },
  { range: '\u0531-\u0587', usual: 'hy' },
  { range: '\u0591-\u05ea', usual: 'he' },
  { range: '\u0980-\u09ff', usual: 'bn' },
  { range: '\u0a00-\u0a7f', usual: 'pa' },
  { range: '\u0a80-\u0aff', usual: 'gu' },
  { range: '\u0b80-\u0bff', usual: 'ta' },
  { range: '\u0c00-\u0c7f', usual: 'te' },
  { range: '\u0c80-\u0cff', usual: 'kn' },
  { range: '\u0d00-\u0d7f', usual: 'ml' },
  { range: '\u0e01-\u0e3a\u0e40-\u0e4e', wordLength: 4, usual: 'th' },
  { range: '\u10a0-\u10ff', usual: 'ka' },
]

export const LANGUAGE_CODES: string[] = [
  ...Object.keys(LATIN_LANGUAGES),
  ...OTHER_SCRIPTS.flatMap(({ usual, languages = {} }) => [usual, ...Object.keys(languages)]),
]
