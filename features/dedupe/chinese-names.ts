// Chinese has no capitals, so a name is guessed from its characters. A wrong guess only keeps two notes apart.

const SURNAMES =
  '王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余杜叶程魏苏吕丁卢姚沈钟姜崔谭陆范汪廖贾夏韦傅邹孟熊秦邱江尹薛阎段雷侯龙史陶黎贺顾毛郝龚邵钱严武戴孔汤張劉陳楊黃趙吳孫';
const TRANSLITERATION =
  '阿埃艾奥巴贝彼波伯布茨达德迪蒂俄尔菲弗福戈哈赫霍基吉加杰卡凯柯科克肯库拉莱兰劳勒蕾丽莉利琳卢鲁伦罗洛玛迈曼梅蒙米姆纳娜奈妮尼诺帕佩皮普奇乔切琼瑞萨塞桑瑟森莎舍斯丝索塔泰坦特提托瓦威韦维温沃乌西希谢辛逊雅亚耶伊扎泽兹';
const PLACES =
  `北京 上海 天津 重庆 河北 河南 山东 山西 湖北 湖南 广东 广西 江苏 江西 浙江 安徽 福建 四川 贵州 云南 陕西 甘肃 青海 辽宁 吉林
  黑龙江 海南 台湾 内蒙古 西藏 宁夏 新疆 香港 澳门 广州 深圳 杭州 南京 苏州 成都 武汉 西安 长沙 青岛 厦门 大连 沈阳 昆明 济南 合肥 台北
  东京 大阪 首尔 纽约 伦敦 巴黎 柏林 悉尼 中国 美国 英国 法国 德国 日本 韩国 印度 泰国 越南 亚洲 欧洲 非洲 美洲`.split(
    /\s+/,
  );
const HAN = String.raw`\p{sc=Han}`;

const NAMES = [
  `[${SURNAMES}]${HAN}{0,2}`,
  `[${TRANSLITERATION}]{2,}`,
  PLACES.join('|'),
  `(?<![一-十大])[小老阿]${HAN}`,
  `${HAN}{1,2}(?:先生|女士|小姐|老师|医生|经理|教授|同学)`,
  `${HAN}{2}(?:[省市县区镇村州岛路街站国]|公司|集团|大学|学院|医院|银行|酒店|机场)`,
  `${HAN}{1,4}[·•]${HAN}{1,4}`,
  '[《「“][^《》「」“”\\n]{1,30}[》」”]',
  '[甲乙丙丁]',
].map((pattern) => new RegExp(`(?=(${pattern}))`, 'gu'));

/** The offsets of the characters that may be part of a name. */
export function possibleNames(text: string): Set<number> {
  const found = NAMES.flatMap((pattern) => [...text.matchAll(pattern)]);
  return new Set(found.flatMap(({ 1: name = '', index }) => Array.from(name, (_, offset) => index + offset)));
}
